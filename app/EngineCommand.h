#pragma once

#include "app/Command.h"
#include "core/io/OutputFile.h"
#include "core/io/Provenance.h"
#include "core/project/Project.h"

#include <nlohmann/json.hpp>

namespace voxloom {
class Workspace;
}

namespace voxloom::app {

/// Waits for every layer, says the warnings, and throws for a failure: DeviceError if it is the GPU's.
void settleOrFail(Workspace& workspace);

/// Nothing for an empty text. Throws InputError for one that is not a size.
[[nodiscard]] std::optional<double> bytesIn(const std::string& option, const std::string& text);

/// --device, --threads and --gpu-memory.
[[nodiscard]] ParameterTable deviceParameters();
/// Also caps the threads and the GPU's memory. Throws InputError if CUDA is asked for and cannot be used.
[[nodiscard]] Backend chooseBackend(const Parameters& device);

/// A command that computes: it has a device, progress on standard error, guarded outputs, and a report.
class EngineCommand : public Command {
public:
    EngineCommand(std::string commandName, std::string commandSummary);
    void run() final;
    [[nodiscard]] std::vector<Path> inputs() const override;

protected:
    /// Must set the report's "count".
    virtual void compute(track::Stages& stages, nlohmann::ordered_json& report) = 0;

    /// Adds --shard and --skip-finished. `items` is what is shared out.
    void addShardOptions(const std::string& items);
    [[nodiscard]] Shard shard() const;
    /// Whether --skip-finished is given and the files that are named hold this very part of this job, which it then
    /// says.
    /// Throws InputError if one holds anything else.
    [[nodiscard]] bool isFinished(std::initializer_list<Path> outputs);
    /// Adds --include, --exclude and --end.
    void addRegionOptions();
    [[nodiscard]] std::vector<track::Roi> regions(track::Stages& stages, const track::Source* source,
                                                  const track::Source* lines = nullptr) const;

    [[nodiscard]] bool isForced() const { return force_; }
    /// Each that is named, and none of them an input, the report or another.
    void requireOutputs(const std::vector<Path>& files) const;
    /// No output may replace them either.
    void addInputsOf(const Project& project);
    void progress(std::string_view stage, double fraction);
    /// Runs `work`, and counts its time under a stage of the report.
    void timed(const std::string& stage, const std::function<void()>& work);
    void addSeconds(const std::string& stage, double seconds) { seconds_[stage] += seconds; }
    /// The version and every parameter's value.
    [[nodiscard]] io::Provenance provenance() const;

    static void sayNotes(std::span<const Note> notes, nlohmann::ordered_json& report);

private:
    /// Returns the report so far.
    nlohmann::ordered_json computeOn(const Backend& backend);

    [[nodiscard]] std::string digest() const;

    Parameters device_;
    /// For a command with shards: of its settings as they were given, and of its inputs.
    std::optional<io::JobPart> job_;
    bool hasShards_ = false;
    std::vector<Path> projectInputs_;
    bool force_ = false;
    std::string shard_;
    bool skipsFinished_ = false;
    bool wasSkipped_ = false;
    std::string reportFile_;
    std::map<std::string, std::vector<std::string>> regionTexts_;
    std::map<std::string, double> seconds_;
    Stopwatch sinceProgress_;
};

} // namespace voxloom::app
