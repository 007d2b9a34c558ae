#include "app/KeptResult.h"

namespace voxloom::app {

std::string keyOf(const CommandOption& option) {
    return option.names.substr(option.names.starts_with('-') ? option.names.rfind("--") + 2 : 0);
}

KeptResult::KeptResult(Request request, const Backend& backend, const Command& command,
                       const std::function<void(const Note&)>& tell, std::unique_ptr<Cache> cache)
    : request_(std::move(request)), say_(command.say), batch_(backend, command.progress, std::move(cache)) {
    batch_.evaluate(request_.scene, layer(),
                    {.layers = {{request_.layer, Demand::Whole}},
                     .exported = request_.layer,
                     .output = &request_.settings,
                     .blocks = request_.blocks},
                    tell);
}

void KeptResult::write(const std::map<std::string, std::string>& options, bool force) {
    const CommandForm& form = *request_.form;
    Export output = request_.settings;
    output.mayReplace = force;
    output.requireWritable = [&](const std::vector<Path>& files) { requireWritable(files, request_.inputs, force); };
    std::vector<Path> files;
    for (const auto& option : form.options) {
        const auto key = keyOf(option);
        if (options.contains(key) && option.form == CommandOption::Output) {
            files.push_back(output.files[key] = options.at(key));
        } else if (options.contains(key)) {
            output.options[key] = {options.at(key)};
        }
    }
    output.requireWritable(files);
    if (form.complete != nullptr) {
        Parameters unused = layer().recipe;
        form.complete(unused, output);
    }
    if (!form.writesFolders || output.file("output").has_filename()) {
        requireFormats(layer().kind(), output);
    }
    batch_.write(request_.scene, layer(), output);
    for (const auto& note : output.notes) {
        say_(textOf(note));
    }
}

HostData KeptResult::fetch() {
    HostData data;
    batch_.ask(layer(), [&](Task& task, Job& job) { data = task.fetch(job, Fetch::Data); });
    return data;
}

std::optional<DeviceVolume> KeptResult::fetchOnDevice() {
    std::optional<DeviceVolume> volume;
    batch_.ask(layer(), [&](Task& task, Job& job) { volume = task.fetchOnDevice(job); });
    return volume;
}

} // namespace voxloom::app
