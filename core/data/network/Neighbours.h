#pragma once

#include <algorithm>
#include <array>
#include <vector>

namespace voxloom {

/// The numbers of a node's neighbours. Up to three lie in the node itself, which halves a walk's cache misses.
class Neighbours {
public:
    Neighbours() = default;
    Neighbours(std::initializer_list<int> nodes) {
        for (const int node : nodes) {
            add(node);
        }
    }

    [[nodiscard]] std::size_t size() const { return fewCount_ + many_.size(); }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] int* begin() { return many_.empty() ? few_.data() : many_.data(); }
    [[nodiscard]] const int* begin() const { return many_.empty() ? few_.data() : many_.data(); }
    [[nodiscard]] int* end() { return begin() + size(); }
    [[nodiscard]] const int* end() const { return begin() + size(); }
    [[nodiscard]] int operator[](std::size_t place) const { return begin()[place]; }
    [[nodiscard]] int front() const { return *begin(); }
    [[nodiscard]] int back() const { return *(end() - 1); }
    bool operator==(const Neighbours& other) const { return std::ranges::equal(*this, other); }

    void add(int node) {
        if (many_.empty() && fewCount_ < few_.size()) {
            few_.at(fewCount_++) = node;
            return;
        }
        many_.insert(many_.end(), few_.begin(), few_.begin() + fewCount_);
        many_.push_back(node);
        fewCount_ = 0;
    }
    void remove(int node) {
        fewCount_ = static_cast<unsigned>(std::remove(few_.begin(), few_.begin() + fewCount_, node) - few_.begin());
        std::erase(many_, node);
    }
    void clear() { *this = {}; }

private:
    /// One of the two is empty.
    std::array<int, 3> few_{};
    unsigned fewCount_ = 0;
    std::vector<int> many_;
};

} // namespace voxloom
