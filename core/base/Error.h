#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace voxloom {

using Path = std::filesystem::path;

/// A file or option that the user can put right. The command line exits with 2 on it.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    InputError(const Path& file, const std::string& cause) : std::runtime_error(file.string() + " " + cause) {}
};

/// The GPU failed; the same work may still succeed on the CPU.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("Cancelled.") {}
};

} // namespace voxloom
