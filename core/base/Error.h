#pragma once

#include "core/base/Note.h"

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

namespace voxloom {

using Path = std::filesystem::path;

/// A file or option that the user can put right. The command line exits with 2 on it.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    InputError(const Path& file, const std::string& cause)
        : std::runtime_error(file.empty() ? cause : file.string() + " " + cause) {}
};

/// The data leaves a choice open, and a wrong guess would give a wrong result. The window asks for the setting.
class Question : public InputError {
public:
    Question(const Path& file, const std::string& cause, std::string setting, std::vector<std::string> answers = {})
        : InputError(file, cause),
          note_(std::make_shared<const Note>(Note{what(), true, std::move(setting), std::move(answers)})) {}

    [[nodiscard]] const Note& note() const { return *note_; }

private:
    /// Shared, so that copying the exception cannot throw.
    std::shared_ptr<const Note> note_;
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
