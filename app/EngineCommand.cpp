#include "app/EngineCommand.h"

#include "core/base/Text.h"
#include "core/base/ValueJson.h"
#include "core/base/Version.h"
#include "core/compute/GpuMemory.h"
#include "core/compute/HostMemory.h"
#include "core/compute/Parallel.h"
#include "core/project/Inputs.h"
#include "core/scene/Workspace.h"
#include "cuda/Cuda.h"

#include <atomic>
#include <future>

namespace voxloom::app {

void settleOrFail(Workspace& workspace, const Command& command) {
    workspace.settle(command.progress);
    for (const auto& message : workspace.takeMessages()) {
        if (message.isGpuFault) {
            throw DeviceError(message.note.text);
        }
        if (message.isFailure) {
            throw InputError(message.note.text);
        }
        command.say("Warning: " + message.note.text);
    }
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
         .automatic = "what is free at the start",
         .help =
             "The most of the GPU's memory to use, such as 6G. A job that needs more runs in pieces or on the CPU."},
    };
    static const std::vector<Parameter> table = joined({{"Device", rows}});
    return table;
}

void applyLimits(const Parameters& device) {
    if (device.isSet("threads")) {
        limitThreads(device.integer("threads"));
    }
    if (const auto text = device.text("gpu-memory"); !text.empty()) {
        const auto bytes = parseBytes(text);
        limitGpuMemory(bytes ? *bytes
                             : throw InputError("--gpu-memory must be a size such as 500M or 4G, not '" + text + "'."));
    }
}

Backend chooseBackend(const Parameters& device) {
    applyLimits(device);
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
    files.insert(files.end(), projectInputs_.begin(), projectInputs_.end());
    return files;
}

void EngineCommand::addInputsOf(const Project& project) {
    projectInputs_ = inputsOf(project.scene);
    requireOutputs({});
}

void EngineCommand::requireOutputs(const std::vector<Path>& files) const {
    auto all = files;
    all.insert(all.begin(), reportFile_);
    app::requireWritable(all, inputs(), force_ || replacesOwnOutputs);
}

void EngineCommand::timed(const std::string& stage, const std::function<void()>& work) {
    const Stopwatch stopwatch;
    work();
    addSeconds(stage, stopwatch.seconds());
}

void EngineCommand::sayNotes(std::span<const Note> notes, nlohmann::ordered_json& report) const {
    for (const auto& note : notes) {
        say(textOf(note));
        report["notes"].push_back(textOf(note));
    }
}

nlohmann::ordered_json EngineCommand::computeOn(const Backend& backend) {
    nlohmann::ordered_json report{{"version", version},
                                  {"command", name},
                                  {"device", backend.device->isCuda() ? "cuda" : "cpu"},
                                  {"device_name", backend.device->name()}};
    compute(backend, report);
    return report;
}

void EngineCommand::run() {
    const Stopwatch total;
    if (!prepare()) {
        return;
    }
    requireOutputs({});
    // Only a process's first command may have to wait for CUDA to start.
    static std::atomic_flag hasRun;
    auto starting = std::async(hasRun.test_and_set() ? std::launch::deferred : std::launch::async,
                               [this] { return chooseBackend(device_); });
    if (starting.wait_for(std::chrono::milliseconds(30)) == std::future_status::timeout) {
        readAhead();
    }
    const Backend backend = starting.get();
    nlohmann::ordered_json& report = report_;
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

    for (const auto* values : parameters) {
        for (const auto& [key, text] : values->asText()) {
            const auto& value = values->get(key);
            const bool whole = values->describe(key).type == ValueType::Integer;
            report["parameters"][key] =
                whole ? nlohmann::ordered_json(std::llround(values->number(key))) : jsonOf(value);
        }
    }

    report["peak_gpu_bytes"] = peakGpuBytes();
    report["peak_host_bytes"] = peakHostBytes();
    seconds_["total"] = total.seconds();
    report["seconds"] = seconds_;
    if (!reportFile_.empty()) {
        io::writeText(reportFile_, reportText());
    }
}

std::string EngineCommand::reportText() const {
    return report_.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

} // namespace voxloom::app
