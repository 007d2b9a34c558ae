#pragma once

#include "tests/ui/Driver.h"

#include <random>

namespace voxloom::test {

/// Does whatever a window lets a user do, at random, and seldom waits for a result.
class Monkey {
public:
    /// It writes the small files that it opens into the folder.
    Monkey(Path folder, unsigned seed);

    /// One action. Returns what it was.
    QString act(Driver& driver);

private:
    [[nodiscard]] int below(qsizetype count) { return static_cast<int>(random_() % count); }
    QString useMouse(Driver& driver);
    QString pressKey(Driver& driver);
    QString useMenu(Driver& driver);
    QString useControl(Driver& driver);
    QString useList(Driver& driver);
    QString useFiles(Driver& driver);
    void answerDialogs(Driver& driver);

    Path folder_;
    std::vector<Path> files_;
    std::mt19937 random_;
};

} // namespace voxloom::test
