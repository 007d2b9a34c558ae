#pragma once

#include "app/Command.h"
#include "app/KeptResult.h"
#include "core/Backend.h"
#include "core/project/Project.h"

#include <nlohmann/json.hpp>

namespace voxloom {
class Workspace;
}

namespace voxloom::app {

/// Waits for every layer, says the warnings, and throws for a failure: DeviceError if it is the GPU's.
void settleOrFail(Workspace& workspace, const Command& command);

/// --device, --threads and --gpu-memory.
[[nodiscard]] ParameterTable deviceParameters();
/// Caps the process's threads and GPU memory, where those are set.
void applyLimits(const Parameters& device);
/// Applies the limits too. Throws InputError if CUDA is asked for and cannot be used.
[[nodiscard]] Backend chooseBackend(const Parameters& device);

/// A command that computes: it has a device, progress on standard error, guarded outputs, and a report.
class EngineCommand : public Command {
public:
    EngineCommand(std::string commandName, std::string commandSummary);
    void run() final;
    [[nodiscard]] std::vector<Path> inputs() const override;
    /// After a run, as --report writes it.
    [[nodiscard]] std::string reportText() const;

    /// Has an operation's command write no file, and leave its result in `kept`.
    bool keepsResult = false;
    /// A result whose files and fits need not be read and made again, or null.
    const KeptResult* earlier = nullptr;
    std::unique_ptr<KeptResult> kept;

protected:
    /// Must set the report's "count".
    virtual void compute(const Backend& backend, nlohmann::ordered_json& report) = 0;
    /// Before any device is started. It returns whether there is anything to do.
    virtual bool prepare() { return true; }
    /// While a GPU starts, which takes about a second.
    virtual void readAhead() {}

    [[nodiscard]] bool isForced() const { return force_; }
    /// Each that is named, and none of them an input, the report or another.
    void requireOutputs(const std::vector<Path>& files) const;
    /// No output may replace them either.
    void addInputsOf(const Project& project);

    /// Runs `work`, and counts its time under a stage of the report.
    void timed(const std::string& stage, const std::function<void()>& work);
    void addSeconds(const std::string& stage, double seconds) { seconds_[stage] += seconds; }

    void sayNotes(std::span<const Note> notes, nlohmann::ordered_json& report) const;

    /// Outputs that are there have been found to be this job's own.
    bool replacesOwnOutputs = false;

private:
    /// Returns the report so far.
    nlohmann::ordered_json computeOn(const Backend& backend);

    Parameters device_;
    std::vector<Path> projectInputs_;
    bool force_ = false;
    std::string reportFile_;
    nlohmann::ordered_json report_;
    std::map<std::string, double> seconds_;
};

} // namespace voxloom::app
