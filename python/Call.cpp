#include "python/Call.h"

#include "core/base/Text.h"
#include "core/image/DiffusionScan.h"
#include "core/io/streamlines/StreamlineFile.h"

#include <utility>

namespace voxloom::python {
namespace {

std::string stringOf(const nb::bytes& bytes) {
    return {bytes.c_str(), bytes.size()};
}

void setOption(const app::Option& option, const std::vector<std::string>& texts) {
    if (const auto* flag = std::get_if<bool*>(&option.target)) {
        **flag = texts.at(0) == "true";
    } else if (const auto* text = std::get_if<std::string*>(&option.target)) {
        **text = texts.at(0);
    } else {
        *std::get<std::vector<std::string>*>(option.target) = texts;
    }
}

void setParameter(Parameters& values, const Parameter& row, const std::string& text) {
    for (const auto& rival : values.table()) {
        if (!row.exclusiveGroup.empty() && rival.exclusiveGroup == row.exclusiveGroup && values.isSet(rival.name)) {
            throw InputError("--" + row.name + " excludes --" + rival.name + ".");
        }
    }
    values.set(row.name, parseValue(row, text));
}

/// Reads a file into memory.
class ReadCommand : public app::Command {
public:
    ReadCommand() : Command("read", "Read an image or a tractogram.") {
        options = {{"FILE", "An image in any format that Voxloom opens, or .tck, .trk or .trx.", &file_, true}};
        parameters = {&reading_};
    }

    void run() override {
        if (io::isStreamlineFile(file_)) {
            lines = std::make_shared<const Streamlines>(io::readStreamlines(file_, progress));
            return;
        }
        scan = scanEvenWithoutGradients(file_, reading_, progress);
        for (const auto& note : scan.notes) {
            say(app::textOf(note));
        }
    }

    std::shared_ptr<const Streamlines> lines;
    DiffusionScan scan;

private:
    std::string file_;
    Parameters reading_{fileParameters()};
};

nb::dict takeRead(const Call& call) {
    const auto& read = dynamic_cast<const ReadCommand&>(call.command());
    return read.lines ? fieldsOf(read.lines, std::nullopt) : fieldsOf(read.scan.file, "tczyx", read.scan.gradients);
}

void writeKept(Call& call, const std::map<std::string, nb::bytes>& given, bool force) {
    std::map<std::string, std::string> options;
    for (const auto& [key, value] : given) {
        options[key] = stringOf(value);
    }
    call.perform([&] { call.kept().write(options, force); });
}

/// Lines or a network.
nb::dict fetchKept(Call& call) {
    HostData data;
    call.perform([&] { data = call.kept().fetch(); });
    // The task keeps its own, which an array would let Python change.
    return data.lines
               ? fieldsOf(data.lines.use_count() > 1 ? std::make_shared<const Streamlines>(*data.lines) : data.lines,
                          data.grid)
               : fieldsOf(*data.network, data.grid.unit);
}

/// The image that it is to other layers.
nb::dict fetchKeptAsImage(Call& call, const std::string& order) {
    VolumePtr image;
    call.perform([&] { image = imageFrom(call.kept().fetch()); });
    return fieldsOf(std::make_shared<const io::VolumeFile>(io::VolumeFile{*image}), order);
}

std::optional<nb::dict> fetchKeptOnDevice(Call& call, const std::string& order) {
    std::optional<DeviceVolume> volume;
    call.perform([&] { volume = call.kept().fetchOnDevice(); });
    return volume
               ? std::optional(fieldsOf(*volume, order, call.kept().device().isCuda(), call.kept().layer().hasLabels()))
               : std::nullopt;
}

nb::dict describeKept(const Call& call) {
    const Evaluation& evaluation = call.kept().evaluation();
    nb::dict facts;
    facts["kind"] = nameOf(call.kept().layer().kind());

    facts["grid"] = evaluation.grid ? nb::object(fieldsOf(*evaluation.grid)) : nb::none();
    facts["downloaded_bytes"] = call.kept().device().downloadedBytes();
    return facts;
}

} // namespace

std::vector<std::unique_ptr<app::Command>> commandsOfModule() {
    auto commands = app::commandsWithoutWindow();
    std::erase_if(commands, [](const auto& command) { return command->name == "info"; });
    commands.push_back(std::make_unique<ReadCommand>());
    return commands;
}

Call::Call(std::unique_ptr<app::Command> command) : command_(std::move(command)) {
    command_->progress = std::bind_front(&Call::report, this);
    command_->say = [this](const std::string& text) {
        const std::scoped_lock lock(mutex_);
        messages_.push_back(text);
    };
}

void Call::set(const std::string& name, const std::vector<nb::bytes>& values) {
    std::vector<std::string> texts;
    std::ranges::transform(values, std::back_inserter(texts), stringOf);
    for (const auto& option : command_->options) {
        if (option.names == name || std::ranges::count(split(option.names, ","), "--" + name) > 0) {
            setOption(option, texts);
            return;
        }
    }
    for (Parameters* table : command_->parameters) {
        if (table->has(name)) {
            setParameter(*table, table->describe(name), texts.at(0));
            return;
        }
    }
    throw InputError(command_->name + " has no --" + name + ".");
}

void Call::run(bool keepsResult, Call* earlier) {
    if (app::EngineCommand* command = engine()) {
        command->keepsResult = keepsResult;
        command->earlier = earlier != nullptr ? &earlier->kept() : nullptr;
    }
    perform([&] { command_->run(); });
}

void Call::perform(const std::function<void()>& work) {
    try {
        const nb::gil_scoped_release released;
        work();
    } catch (const std::exception&) {
        if (!raised_) {
            throw;
        }
    }
    if (raised_) {
        std::rethrow_exception(std::exchange(raised_, nullptr));
    }
}

void Call::report(std::string_view stage, double fraction) {
    {
        const std::scoped_lock lock(mutex_);
        if (sinceReport_.milliseconds() < 50) {
            return;
        }
        sinceReport_ = {};
    }
    const nb::gil_scoped_acquire held;
    try {
        if (!raised_ && PyErr_CheckSignals() != 0) {
            throw nb::python_error();
        }
        if (!raised_) {
            progress(textOf(std::string(stage)), fraction);
        }
    } catch (const nb::python_error&) {
        raised_ = std::current_exception();
    }
    if (raised_) {
        throw Cancelled();
    }
}

nb::list Call::takeMessages() {
    const std::scoped_lock lock(mutex_);
    nb::list texts;
    for (const auto& text : std::exchange(messages_, {})) {
        texts.append(textOf(text));
    }
    return texts;
}

void bindCalls(nb::module_& module) {
    nb::class_<Call>(module, "Call")
        .def("__init__",
             [](Call* call, const std::string& name) {
                 auto commands = commandsOfModule();
                 const auto found = std::ranges::find(commands, name, &app::Command::name);
                 new (call) Call(std::move(commands.at(found - commands.begin())));
             })
        .def_rw("progress", &Call::progress, nb::arg().none())
        .def("set", &Call::set)
        .def("run", &Call::run, nb::arg("keeps_result"), nb::arg("earlier").none())
        .def("take_messages", &Call::takeMessages)
        .def("report", [](const Call& call) { return call.engine() != nullptr ? call.engine()->reportText() : "{}"; })
        .def("take_read", takeRead)
        .def("describe", describeKept)
        .def("write", writeKept)
        .def("fetch", fetchKept)
        .def("fetch_image", fetchKeptAsImage)
        .def("fetch_on_device", fetchKeptOnDevice);
    module.def("limit", [](const std::map<std::string, std::string>& limits) {
        Parameters device(app::deviceParameters());
        for (const auto& [name, text] : limits) {
            device.set(name, parseValue(device.describe(name), text));
        }
        app::applyLimits(device);
    });
}

} // namespace voxloom::python
