#include "ui/window/Exports.h"

#include "core/io/Companions.h"
#include "core/project/Commands.h"
#include "core/project/Inputs.h"
#include "core/scene/Dependencies.h"
#include "render/Filming.h"
#include "render/Surfaces.h"
#include "ui/QtText.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QImage>
#include <QScopeGuard>

namespace voxloom::ui {
namespace {

std::vector<std::uint32_t> shownRegionsOf(const LabelTable& table, const Path& file) {
    std::vector<std::uint32_t> regions;
    for (std::uint32_t region = 1; region <= table.rows.size(); ++region) {
        if (!table.rows[region - 1].isHidden) {
            regions.push_back(region);
        }
    }
    return !regions.empty() ? regions : throw InputError(file, "was not written, as no region is shown.");
}

} // namespace

Exports::Exports(Viewport& viewport, QObject* parent) : QObject(parent), viewport_(&viewport), background_(nullptr) {
    connect(&background_, &Background::failed, this, &Exports::failed);
}

void Exports::cancel() {
    ++cancellations_;
}

void Exports::whenExact(std::function<void(render::Viewer&)> action) {
    ++waiting_;
    viewport_->viewer()->workspace().whenExact([this, action = std::move(action)] {
        --waiting_;
        try {
            action(*viewport_->viewer());
        } catch (const std::exception& error) {
            emit failed(error.what());
        }
    });
    emit started();
}

void Exports::whenDrawable(std::function<void(render::Viewer&)> action) {
    whenExact([action = std::move(action), asked = viewport_->viewer()->cameraLayout()](render::Viewer& viewer) {
        // Cameras that have framed new content since were not the user's choice.
        const CameraLayout now = viewer.cameraLayout();
        const bool hasMoved = now != asked && now.focus == asked.focus;
        const auto restore = qScopeGuard([&] {
            if (hasMoved) {
                viewer.holdCameras(now);
            }
        });
        if (hasMoved) {
            viewer.holdCameras(asked);
        }
        action(viewer);
    });
}

std::vector<Path> Exports::inputs() const {
    auto files = inputsOf(viewport_->viewer()->workspace().scene());
    files.push_back(projectFile ? projectFile() : Path());
    return files;
}

void Exports::write(const Path& file, std::vector<Path> inputs, std::function<void(const Progress&)> writing) {
    background_.run(
        [this, file, inputs = std::move(inputs), writing = std::move(writing), round = cancellations_.load()] {
            const Progress progress = [&](std::string_view /*stage*/, double /*fraction*/) {
                if (round != cancellations_) {
                    throw InputError(file, "was not written, as it was cancelled.");
                }
            };
            const io::WritingProgress watch(progress);
            io::requireNoInput(file, inputs);
            writing(progress);
            return [this, file] { emit saved(qt(file.string())); };
        });
}

void Exports::saveResult(LayerId layer, const Path& file, const std::string& part, bool inVoxels) {
    whenExact([=, this](render::Viewer& viewer) {
        Workspace& workspace = viewer.workspace();
        const LayerStatus& status = workspace.status(layer);
        const Layer* found = workspace.scene().find(layer);
        if (found == nullptr || status.failure) {
            throw InputError(file, "was not written, as its layer has no result. " + status.problem);
        }
        const auto output =
            std::make_shared<Export>(Export{.files = {{part, file}},
                                            .provenance = provenanceOf(workspace.scene(), *found, status.used),
                                            .grid = workspace.grid(),
                                            .regions = status.segments.value_or(LabelOutcome{}).selected,
                                            .makeSurfaces = render::surfacesOf});
        output->options["voxels"].resize(inVoxels ? 1 : 0);
        if (found->hasNetwork() && status.network && status.network->selectedBranch) {
            output->options["path"] = {found->appearance.text("selected")};
        }
        requireFormats(found->kind(), *output);
        fetchAndWrite(workspace, layer, output);
    });
}

void Exports::fetchAndWrite(Workspace& workspace, LayerId layer, const std::shared_ptr<Export>& output) {
    ++waiting_;
    workspace.fetch(layer, output->needs(),
                    [this, output, files = inputs()](const HostData& data, const std::exception_ptr& failure) {
                        --waiting_;
                        const auto& [part, file] = *output->files.begin();
                        const bool isOfSome = part == "surfaces" || part == "masked-map";
                        write(file, files,
                              [this, output, data, failure, isOfSome, path = file](const Progress& progress) {
                                  if (failure) {
                                      std::rethrow_exception(failure);
                                  }
                                  if (isOfSome && output->regions.empty()) {
                                      output->regions = shownRegionsOf(data.labels->table, path);
                                  }
                                  writeData(data, *output, progress);
                                  for (const auto& note : output->notes) {
                                      emit warned(qt(note.text));
                                  }
                              });
                    });
}

void Exports::saveScreenshot(const Path& file) {
    whenDrawable([this, file](render::Viewer& viewer) {
        write(file, inputs(),
              [file, screenshot = viewer.screenshot(),
               provenance = render::provenanceOfPictures(viewer.workspace().scene())](const Progress& /*progress*/) {
                  render::writePicture(file, screenshot, provenance);
              });
    });
}

void Exports::saveFigure(const Path& file) {
    whenDrawable([this, file](render::Viewer& viewer) {
        render::requirePictureFormat(file);
        write(file, inputs(),
              [file,
               figure = std::make_shared<const render::Screenshot>(viewer.figure(render::framingOf(viewer, false))),
               provenance = render::provenanceOfPictures(viewer.workspace().scene())](const Progress& /*progress*/) {
                  render::writePicture(file, *figure, provenance);
              });
    });
}

void Exports::copyFigure() {
    whenDrawable([this](render::Viewer& viewer) {
        const auto [size, channels, pixels] = viewer.figure(render::framingOf(viewer, false));
        QGuiApplication::clipboard()->setImage(QImage(pixels.data(), size.x, size.y, channels * size.x,
                                                      channels == 4 ? QImage::Format_RGBA8888 : QImage::Format_RGB888)
                                                   .copy());
        emit copied("the figure");
    });
}

void Exports::copyCommand(LayerId layer, bool asPython) {
    const Scene& scene = viewport_->viewer()->workspace().scene();
    try {
        QGuiApplication::clipboard()->setText(qt((asPython ? pythonFor : shellCommandFor)(scene, scene.at(layer))));
        emit copied(asPython ? "the Python" : "the command");
    } catch (const std::exception& error) {
        emit warned(error.what());
    }
}

void Exports::saveText(const Path& file, std::string text) {
    write(file, inputs(), [file, text = std::move(text)](const Progress& /*progress*/) { io::writeText(file, text); });
}

} // namespace voxloom::ui
