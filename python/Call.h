#pragma once

#include "app/EngineCommand.h"
#include "python/Bindings.h"

#include <mutex>

namespace voxloom::python {

/// Each is a function of the package.
[[nodiscard]] std::vector<std::unique_ptr<app::Command>> commandsOfModule();
[[nodiscard]] const char* nameOf(DataKind kind);

/// A command that Python runs, and then the result that it keeps. One thread at a time uses it.
class Call : public NonCopyable {
public:
    explicit Call(std::unique_ptr<app::Command> command);

    /// It takes a stage and its fraction done. What it or a signal's handler raises stops the work. Python's collector
    /// does not see it here, so it is set only while there is work.
    nb::object progress = nb::none();

    /// An option, by any of its long names, or a parameter. A flag takes "true" or "false".
    void set(const std::string& name, const std::vector<nb::bytes>& values);
    /// `earlier` is a call whose fits this one may share, or null.
    void run(bool keepsResult, Call* earlier);
    /// Lets other Python threads run meanwhile.
    void perform(const std::function<void()>& work);

    /// What has been said since this was last asked.
    [[nodiscard]] nb::list takeMessages();
    /// Null for a command that computes on no device.
    [[nodiscard]] app::EngineCommand* engine() const { return dynamic_cast<app::EngineCommand*>(command_.get()); }
    [[nodiscard]] app::KeptResult& kept() const { return *engine()->kept; }
    [[nodiscard]] app::Command& command() const { return *command_; }

private:
    void report(std::string_view stage, double fraction);

    /// The GIL guards it.
    std::exception_ptr raised_;
    std::mutex mutex_;
    Stopwatch sinceReport_;
    std::vector<std::string> messages_;
    std::unique_ptr<app::Command> command_;
};

} // namespace voxloom::python
