#include "ui/Exports.h"

#include "core/base/Version.h"
#include "core/io/StreamlineFile.h"
#include "core/io/VolumeFile.h"
#include "ui/QtText.h"

namespace voxloom::ui {
namespace {

std::shared_ptr<const Streamlines> linesToSave(const Workspace& workspace, LayerId layer, const Path& file) {
    if (workspace.scene().find(layer) == nullptr || !workspace.status(layer).problem.empty()) {
        throw InputError(file, "was not written, as its layer has no result. " + workspace.status(layer).problem);
    }
    auto lines = workspace.lines(layer);
    if (!lines.reference) {
        lines.reference = workspace.grid();
    }
    return std::make_shared<const Streamlines>(std::move(lines));
}

io::Provenance provenanceOf(const Workspace& workspace, LayerId id) {
    const Scene& scene = workspace.scene();
    auto provenance = workspace.status(id).recipe.asText();
    const Layer& source = scene.at(scene.at(id).parent != 0 ? scene.at(id).parent : id);
    provenance.merge(source.recipe.asText());
    provenance["source"] = source.file.string();
    provenance["voxloom_version"] = version;
    for (const auto& region : scene.layers) {
        if (region.parent == id && region.visible) {
            auto& listed = provenance[region.recipe.text("role")];
            listed += (listed.empty() ? "" : " ") + track::regionText(region.recipe);
        }
    }
    return provenance;
}

} // namespace

Exports::Exports(Viewport& viewport, QObject* parent) : QObject(parent), viewport_(&viewport), background_(nullptr) {
    connect(&background_, &Background::failed, this, &Exports::warned);
}

void Exports::write(const Path& file, std::function<void()> writing) {
    background_.run([this, file, writing = std::move(writing)] {
        writing();
        return [this, file] { emit saved(qt(file.string())); };
    });
}

void Exports::saveLines(LayerId layer, const Path& file) {
    viewport_->whenSettled([this, layer, file](render::Studio& studio) {
        const auto lines = linesToSave(studio.workspace(), layer, file);
        if (const auto loss = io::lossOnWriting(file, *lines); !loss.empty()) {
            emit warned(qt(loss));
        }
        write(file, [file, lines, provenance = provenanceOf(studio.workspace(), layer)] {
            io::writeStreamlines(file, *lines, provenance);
        });
    });
}

void Exports::saveDensity(LayerId layer, const Path& file) {
    viewport_->whenSettled([this, layer, file](render::Studio& studio) {
        const auto lines = linesToSave(studio.workspace(), layer, file);
        write(file, [file, lines, grid = studio.workspace().grid().value_or(lines->grid())] {
            io::writeVolume(file, track::trackDensity(*lines, grid));
        });
    });
}

void Exports::saveScreenshot(const Path& file) {
    viewport_->whenSettled([this, file](render::Studio& studio) {
        write(file, [file, screenshot = studio.screenshot()] { render::writePng(file, screenshot); });
    });
}

void Exports::saveText(const Path& file, std::string text) {
    write(file, [file, text = std::move(text)] { io::writeText(file, text); });
}

} // namespace voxloom::ui
