#pragma once

namespace voxloom {

/// A base for things that have an identity: they are neither copied nor moved.
class NonCopyable {
public:
    NonCopyable() = default;
    NonCopyable(const NonCopyable&) = delete;
    NonCopyable& operator=(const NonCopyable&) = delete;
    NonCopyable(NonCopyable&&) = delete;
    NonCopyable& operator=(NonCopyable&&) = delete;
    virtual ~NonCopyable() = default;
};

} // namespace voxloom
