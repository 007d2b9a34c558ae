#include "app/ProjectOptions.h"
#include "core/io/Companions.h"
#include "core/project/Commands.h"
#include "core/project/SavedResults.h"
#include "python/Call.h"

#include <nanobind/stl/variant.h>

namespace voxloom::python {
namespace {

Project projectWith(const Path& file, const std::vector<Path>& settings) {
    Project project = readProject(file);
    applySettings(project, {settings.begin(), settings.end()});
    return project;
}

nb::dict valuesOf(const Parameters& values) {
    nb::dict all;
    for (const auto& row : values.table()) {
        const Value& value = values.get(row.name);
        const auto* text = std::get_if<std::string>(&value);
        const bool isWhole = row.type == ValueType::Integer && std::holds_alternative<double>(value);
        all[row.name.c_str()] = text != nullptr
                                    ? nb::object(textOf(*text))
                                    : (isWhole ? nb::cast(std::llround(values.number(row.name))) : nb::cast(value));
    }
    return all;
}

nb::list layersOf(const Path& file, const std::vector<Path>& settings) {
    const Scene scene = projectWith(file, settings).scene;
    nb::list layers;
    for (const auto& layer : scene.layers) {
        nb::dict fields;
        fields["name"] = textOf(layer.name);
        fields["operation"] = layer.operation->name;
        fields["file"] = layer.file.empty() ? nb::none() : nb::object(textOf(layer.file));
        fields["parent"] = layer.parent == 0 ? nb::none() : nb::object(textOf(scene.at(layer.parent).name));
        fields["parameters"] = valuesOf(layer.recipe);
        layers.append(fields);
    }
    return layers;
}

void saveProject(const Path& file, const std::vector<Path>& settings, const Path& target, bool force) {
    const Project project = projectWith(file, settings);
    if (!isProjectFile(target)) {
        throw InputError(target, "is no name for a project. End it in .voxloom.");
    }
    app::requireWritable({target}, inputsOf(project.scene), force);
    writeProject(target, project);
}

/// Computes one layer of a project, and keeps its result.
class LayerCommand : public app::EngineCommand {
public:
    explicit LayerCommand(std::size_t place) : EngineCommand("result", ""), place_(place) {
        const auto own = project_.options();
        options.insert(options.begin(), own.begin(), own.end());
    }

private:
    void compute(const Backend& backend, nlohmann::ordered_json& report) override {
        const Project project = project_.read(say);
        addInputsOf(project);
        const Layer& layer = project.scene.layers.at(place_);
        if (!layer.amountsToImage()) {
            throw InputError(layer.name + " has no result of its own.");
        }
        const CommandForm& form = layer.operation->command;
        const Export settings{
            .before = Parameters(form.before), .after = Parameters(form.after), .name = layer.name, .isKept = true};
        kept = std::make_unique<app::KeptResult>(
            app::KeptResult::Request{project.scene, layer.id, &form, settings, {}, inputs()}, backend, *this,
            [&](const Note& note) { sayNotes({&note, 1}, report); });
        used_ = kept->evaluation().used;
        parameters.push_back(&used_);
    }

    app::ProjectOptions project_;
    std::size_t place_;
    Parameters used_;
};

} // namespace

void bindProjects(nb::module_& module) {
    module.def("layers_of", layersOf);
    module.def("save_project", saveProject, nb::call_guard<nb::gil_scoped_release>());
    module.def("layer_call", [](std::size_t place) { return new Call(std::make_unique<LayerCommand>(place)); });
}

} // namespace voxloom::python
