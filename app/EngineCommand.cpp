#include "app/EngineCommand.h"

#include "core/base/Text.h"
#include "core/base/ValueJson.h"
#include "core/base/Version.h"
#include "core/compute/GpuMemory.h"
#include "core/compute/HostMemory.h"
#include "core/compute/Parallel.h"
#include "core/io/Companions.h"
#include "core/project/Inputs.h"
#include "core/scene/Workspace.h"
#include "cuda/Cuda.h"

#include <set>

namespace voxloom::app {

void settleOrFail(Workspace& workspace) {
    workspace.settle();
    for (const auto& message : workspace.takeMessages()) {
        if (message.isGpuFault) {
            throw DeviceError(message.note.text);
        }
        if (message.isFailure) {
            throw InputError(message.note.text);
        }
        say("Warning: " + message.note.text);
    }
}

std::optional<double> bytesIn(const std::string& option, const std::string& text) {
    const auto bytes = parseBytes(text);
    return bytes || text.empty() ? bytes
                                 : throw InputError(option + " must be a size such as 500M or 4G, not '" + text + "'.");
}

ParameterTable deviceParameters() {
    static const std::vector<Parameter> rows{
        {.name = "device",
         .type = ValueType::Choice,
         .fallback = "auto",
         .choices = {"auto", "cuda", "cpu"},
         .help = "What computes; auto takes CUDA where it works, and the CPU for a job that the GPU fails at."},
        {.name = "threads",
         .type = ValueType::Integer,
         .automatic = "all cores",
         .limits = {0, 4096},
         .help = "The most CPU threads to use."},
        {.name = "gpu-memory",
         .type = ValueType::Text,
         .automatic = "all of it",
         .help =
             "The most of the GPU's memory to use, such as 6G. A job that needs more runs in pieces or on the CPU."},
    };
    static const std::vector<Parameter> table = joined({{"Device", rows}});
    return table;
}

Backend chooseBackend(const Parameters& device) {
    limitThreads(device.integer("threads"));
    if (const auto bytes = bytesIn("--gpu-memory", device.text("gpu-memory"))) {
        limitGpuMemory(*bytes);
    }
    const auto wanted = device.text("device");
    if (wanted == "cuda" && !cuda::status().usable()) {
        throw InputError("--device cuda cannot be used: " + cuda::status().obstacle +
                         ". Pass --device cpu, or see voxloom doctor.");
    }
    return wanted != "cpu" && cuda::status().usable() ? cuda::backend() : hostBackend();
}

EngineCommand::EngineCommand(std::string commandName, std::string commandSummary)
    : Command(std::move(commandName), std::move(commandSummary)), device_(deviceParameters()) {
    options = {{"--force", "Overwrite files that exist.", &force_},
               {"--report", "Write the version, device, parameters, count and seconds by stage to this JSON file.",
                &reportFile_}};
    parameters = {&device_};
}

std::vector<Path> EngineCommand::inputs() const {
    auto files = Command::inputs();
    for (const auto& [role, texts] : regionTexts_) {
        for (const auto& text : texts) {
            if (const auto region = track::parseRegion(role, text); region.isSet("image")) {
                files.emplace_back(region.text("image"));
            }
        }
    }
    files.insert(files.end(), projectInputs_.begin(), projectInputs_.end());
    return files;
}

void EngineCommand::addInputsOf(const Project& project) {
    projectInputs_ = inputsOf(project.scene);
    requireOutputs({});
}

std::string EngineCommand::digest() const {
    // Files count by their contents, as the nodes of a cluster may know them by different names.
    std::string text = std::string(version) + '\n' + name;
    const auto add = [&](const Parameters& values) {
        for (const auto& [key, value] : values.asText()) {
            text += '\n' + key + '=' + (namesAFile(values.describe(key), value) ? "" : value);
        }
    };
    for (const auto* values : std::span(parameters).subspan(1)) {
        add(*values);
    }
    for (const auto& [role, texts] : regionTexts_) {
        std::ranges::for_each(texts, [&](const std::string& region) { add(track::parseRegion(role, region)); });
    }
    for (const auto& input : inputs()) {
        text += '\n' + fingerprintOf(input);
    }
    return digestOf(text);
}

void EngineCommand::addShardOptions(const std::string& items) {
    hasShards_ = true;
    options.push_back(
        {"--shard", "K/N does the Kth of N equal parts of the " + items + ", counted from 1. convert joins the parts.",
         &shard_});
    options.push_back({"--skip-finished",
                       "Do nothing if the output is there, and was made from these inputs with these settings.",
                       &skipsFinished_});
}

Shard EngineCommand::shard() const {
    const auto parsed = parseShard(shard_.empty() ? "1/1" : shard_);
    return parsed ? *parsed : throw InputError("--shard must be K/N, with K from 1 to N, not '" + shard_ + "'.");
}

bool EngineCommand::isFinished(std::initializer_list<Path> outputs) {
    wasSkipped_ = skipsFinished_ && !force_;
    for (const auto& output : outputs) {
        if (!skipsFinished_ || force_ || output.empty()) {
            continue;
        }
        const bool exists = std::filesystem::exists(output);
        wasSkipped_ = wasSkipped_ && exists;
        if (const auto made = io::JobPart::of(io::readProvenance(output));
            exists && (!made || made->text() != job_.value().text())) {
            throw InputError(output, std::string("exists already, but ") +
                                         (made ? "was made from other inputs, with other settings or as another part"
                                               : "does not record what it was made from") +
                                         ". Pass --force to make it again.");
        }
    }
    if (wasSkipped_) {
        say(outputs.begin()->string() + " is finished already.");
    }
    return wasSkipped_;
}

void EngineCommand::addRegionOptions() {
    options.push_back({"--include",
                       "Keep only lines that pass through this region: a sphere X,Y,Z,R, a box X0,Y0,Z0,X1,Y1,Z1, a "
                       "mask FILE, or atlas labels FILE:A,B. It can be repeated.",
                       &regionTexts_["include"]});
    options.push_back({"--exclude", "Reject lines that pass through this region.", &regionTexts_["exclude"]});
    options.push_back({"--end", "Keep only lines with an end in this region.", &regionTexts_["end"]});
}

std::vector<track::Roi> EngineCommand::regions(track::Stages& stages, const track::Source* source,
                                               const track::Source* lines) const {
    std::vector<track::Roi> result;
    for (const auto& [role, texts] : regionTexts_) {
        for (const auto& text : texts) {
            result.push_back(stages.region(track::parseRegion(role, text), source, lines));
        }
    }
    return result;
}

void EngineCommand::requireOutputs(const std::vector<Path>& files) const {
    std::set<Path> taken;
    const auto take = [&](const Path& file, bool mayReplace) {
        if (file.empty()) {
            return;
        }
        requireWritable(file, mayReplace);
        if (!taken.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(io::targetOf(file)))).second) {
            throw InputError(file, "is named twice. Give each output a file of its own.");
        }
    };
    // With --skip-finished, any output that is there has been found to be this job's.
    take(reportFile_, force_ || skipsFinished_);
    for (const auto& file : files) {
        take(file, force_ || skipsFinished_);
    }
}

void EngineCommand::progress(std::string_view stage, double fraction) {
    if (sinceProgress_.seconds() > 2) {
        sinceProgress_ = {};
        say(std::string(stage) + ": " + std::to_string(static_cast<int>(100 * fraction)) + "%");
    }
}

void EngineCommand::timed(const std::string& stage, const std::function<void()>& work) {
    const Stopwatch stopwatch;
    work();
    addSeconds(stage, stopwatch.seconds());
}

io::Provenance EngineCommand::provenance() const {
    io::Provenance result{{"voxloom_version", version}};
    if (job_) {
        result["job"] = job_->text();
    }
    // The device is left out, so that equal results give equal files.
    for (const auto* values : std::span(parameters).subspan(1)) {
        result.merge(values->asText());
    }
    for (const auto& [role, texts] : regionTexts_) {
        if (!texts.empty()) {
            result[role] = join(texts, " ");
        }
    }
    return result;
}

void EngineCommand::sayNotes(std::span<const Note> notes, nlohmann::ordered_json& report) {
    for (const auto& note : notes) {
        say(textOf(note));
        report["notes"].push_back(textOf(note));
    }
}

nlohmann::ordered_json EngineCommand::computeOn(const Backend& backend) {
    Cache cache([this](std::string_view stage, double fraction) { progress(stage, fraction); });
    track::Stages stages(backend, cache);
    nlohmann::ordered_json report{{"version", version},
                                  {"command", name},
                                  {"device", backend.device->isCuda() ? "cuda" : "cpu"},
                                  {"device_name", backend.device->name()}};
    compute(stages, report);
    sayNotes(stages.takeNotes(), report);
    seconds_.merge(cache.secondsByStage());
    return report;
}

void EngineCommand::run() {
    const Stopwatch total;
    requireOutputs({});
    if (hasShards_) {
        job_ = {digest(), shard()};
    }
    const Backend backend = chooseBackend(device_);
    nlohmann::ordered_json report;
    try {
        report = computeOn(backend);
    } catch (const DeviceError& error) {
        if (!backend.device->isCuda()) {
            throw;
        }
        if (device_.text("device") == "cuda" && !device_.isSet("gpu-memory")) {
            throw DeviceError(std::string(error.what()) + " The same work runs on the CPU with --device cpu.");
        }
        const std::string note = std::string("Warning: ") + error.what() + " Starting again on the CPU.";
        say(note);
        seconds_ = {{"gpu attempt", total.seconds()}};
        report = computeOn(hostBackend());
        report["notes"].push_back(note);
    }
    if (reportFile_.empty() || wasSkipped_) {
        return;
    }
    for (const auto* values : parameters) {
        for (const auto& [key, text] : values->asText()) {
            const auto& value = values->get(key);
            const bool whole = values->describe(key).type == ValueType::Integer;
            report["parameters"][key] =
                whole ? nlohmann::ordered_json(std::llround(values->number(key))) : jsonOf(value);
        }
    }
    for (const auto& [role, texts] : regionTexts_) {
        report["parameters"][role] = texts;
    }
    report["peak_gpu_bytes"] = peakGpuBytes();
    report["peak_host_bytes"] = peakHostBytes();
    seconds_["total"] = total.seconds();
    report["seconds"] = seconds_;
    io::writeText(reportFile_, report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

} // namespace voxloom::app
