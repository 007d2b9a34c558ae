#include "ui/window/Exports.h"

#include "core/base/Version.h"
#include "core/io/Companions.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/network/NetworkFile.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/project/Commands.h"
#include "core/project/Inputs.h"
#include "core/scene/NetworkView.h"
#include "render/Filming.h"
#include "render/Surfaces.h"
#include "ui/QtText.h"

#include <QClipboard>
#include <QGuiApplication>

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

Segments& segmentsToSave(const Workspace& workspace, LayerId layer, const Path& file) {
    Segments* segments = workspace.segments(layer);
    return segments != nullptr ? *segments
                               : throw InputError(file, "was not written, as its layer has no result. " +
                                                            workspace.status(layer).problem);
}

std::vector<segment::Index> regionsToSave(const Workspace& workspace, LayerId layer, const segment::LabelTable& table,
                                          const Path& file) {
    auto regions = workspace.status(layer).segments.value().selected;
    const bool all = regions.empty();
    for (segment::Index region = 1; all && region <= table.rows.size(); ++region) {
        if ((table.rows[region - 1].style & segment::BasinLook::Hidden) == 0) {
            regions.push_back(region);
        }
    }
    return !regions.empty() ? regions : throw InputError(file, "was not written, as no region is shown.");
}

io::Provenance provenanceOf(const Workspace& workspace, LayerId id) {
    const Scene& scene = workspace.scene();
    auto provenance = workspace.status(id).recipe.asText();
    const Layer& source = scene.at(scene.at(id).parent != 0 ? scene.at(id).parent : id);
    provenance.merge(source.recipe.asText());
    provenance["source"] = source.file.string();
    provenance["voxloom_version"] = version;
    for (const auto& region : scene.layers) {
        if (region.kind == LayerKind::Region && region.parent == id && region.visible) {
            auto& listed = provenance[region.recipe.text("role")];
            listed += (listed.empty() ? "" : " ") + track::regionText(region.recipe);
        }
    }
    return provenance;
}

} // namespace

Exports::Exports(Viewport& viewport, QObject* parent) : QObject(parent), viewport_(&viewport), background_(nullptr) {
    connect(&background_, &Background::failed, this, &Exports::failed);
}

void Exports::whenSettled(std::function<void(render::Viewer&)> action) {
    ++waiting_;
    viewport_->whenSettled([this, action = std::move(action)](render::Viewer& viewer) {
        --waiting_;
        try {
            action(viewer);
        } catch (const std::exception& error) {
            emit failed(error.what());
        }
    });
}

void Exports::write(const Path& file, std::function<void()> writing) {
    auto inputs = inputsOf(viewport_->viewer()->workspace().scene());
    inputs.push_back(projectFile ? projectFile() : Path());
    background_.run([this, file, inputs, writing = std::move(writing)] {
        io::requireNoInput(file, inputs);
        writing();
        return [this, file] { emit saved(qt(file.string())); };
    });
}

void Exports::saveLines(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        const auto lines = linesToSave(viewer.workspace(), layer, file);
        if (const auto loss = io::lossOnWriting(file, *lines); !loss.empty()) {
            emit warned(qt(loss));
        }
        write(file, [file, lines, provenance = provenanceOf(viewer.workspace(), layer)] {
            io::writeStreamlines(file, *lines, provenance);
        });
    });
}

void Exports::saveDensity(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        const auto lines = linesToSave(viewer.workspace(), layer, file);
        writeVolume(layer, file, [lines, grid = viewer.workspace().grid().value_or(lines->grid())] {
            return trackDensity(*lines, grid);
        });
    });
}

void Exports::writeVolume(LayerId layer, const Path& file, std::function<Volume()> make) {
    write(file,
          [this, file, make = std::move(make), provenance = provenanceOf(viewport_->viewer()->workspace(), layer)] {
              if (const auto loss = io::writeVolume(file, make(), 1, provenance); !loss.empty()) {
                  emit warned(qt(loss));
              }
          });
}

void Exports::saveReconstruction(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        const Workspace& workspace = viewer.workspace();
        if (workspace.scene().find(layer) == nullptr || !workspace.status(layer).problem.empty()) {
            throw InputError(file, "was not written, as its layer has no result. " + workspace.status(layer).problem);
        }
        write(file, [file, volume = std::make_shared<const Volume>(workspace.madeVolume(layer)),
                     provenance = provenanceOf(workspace, layer)] {
            const auto writer = io::openSliceWriter(file, {volume->grid}, provenance);
            writer->append(volume->bytes);
            writer->commit();
        });
    });
}

void Exports::saveLabels(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        writeVolume(layer, file,
                    [whole = segmentsToSave(viewer.workspace(), layer, file).whole()] { return whole.labels(); });
    });
}

void Exports::saveRegionTable(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        write(file, [file, table = segmentsToSave(viewer.workspace(), layer, file).table()] {
            io::writeText(file, table.csv());
        });
    });
}

void Exports::saveMaskedMap(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        Segments& segments = segmentsToSave(viewer.workspace(), layer, file);
        auto whole = segments.whole();
        const auto regions = regionsToSave(viewer.workspace(), layer, whole.table, file);
        const Workspace& workspace = viewer.workspace();
        const auto image =
            !segments.image()->bytes.empty()
                ? segments.image()
                : std::make_shared<const Volume>(workspace.madeVolume(workspace.scene().at(layer).parent));
        writeVolume(layer, file, [whole = std::move(whole), regions, image] { return whole.masked(*image, regions); });
    });
}

void Exports::saveSurfaces(LayerId layer, const Path& file) {
    whenSettled([this, layer, file](render::Viewer& viewer) {
        io::requireMeshFormat(file);
        auto whole = segmentsToSave(viewer.workspace(), layer, file).whole();
        const auto regions = regionsToSave(viewer.workspace(), layer, whole.table, file);
        write(file, [file, whole = std::move(whole), regions, provenance = provenanceOf(viewer.workspace(), layer)] {
            io::writeMeshes(file, render::surfacesOf(whole, regions), provenance);
        });
    });
}

void Exports::saveNetwork(LayerId layer, const Path& file, bool inVoxels) {
    whenSettled([this, layer, file, inVoxels](render::Viewer& viewer) {
        const LayerStatus& status = viewer.workspace().status(layer);
        if (!status.network) {
            throw InputError(file, "was not written, as its layer has no result. " + status.problem);
        }
        write(file, [this, file, inVoxels, whole = status.network->whole, grid = status.grid.value(),
                     provenance = provenanceOf(viewer.workspace(), layer)] {
            if (const auto loss = io::writeNetwork(file, whole->network, grid, inVoxels, provenance); !loss.empty()) {
                emit warned(qt(loss));
            }
        });
    });
}

void Exports::saveScreenshot(const Path& file) {
    whenSettled([this, file](render::Viewer& viewer) {
        write(file, [file, screenshot = viewer.screenshot(),
                     provenance = render::provenanceOfPictures(viewer.workspace().scene())] {
            render::writePicture(file, screenshot, provenance);
        });
    });
}

void Exports::saveFigure(const Path& file) {
    whenSettled([this, file](render::Viewer& viewer) {
        render::requirePictureFormat(file);
        write(file,
              [file,
               figure = std::make_shared<const render::Screenshot>(viewer.figure(render::framingOf(viewer, false))),
               provenance = render::provenanceOfPictures(viewer.workspace().scene())] {
                  render::writePicture(file, *figure, provenance);
              });
    });
}

void Exports::copyFigure() {
    whenSettled([this](render::Viewer& viewer) {
        const auto [size, channels, pixels] = viewer.figure(render::framingOf(viewer, false));
        QGuiApplication::clipboard()->setImage(QImage(pixels.data(), size.x, size.y, channels * size.x,
                                                      channels == 4 ? QImage::Format_RGBA8888 : QImage::Format_RGB888)
                                                   .copy());
        emit copied("the figure");
    });
}

void Exports::copyCommand(LayerId layer) {
    const Scene& scene = viewport_->viewer()->workspace().scene();
    try {
        QGuiApplication::clipboard()->setText(qt(shellCommandFor(scene, scene.at(layer))));
        emit copied("the command");
    } catch (const std::exception& error) {
        emit warned(error.what());
    }
}

void Exports::saveText(const Path& file, std::string text) {
    write(file, [file, text = std::move(text)] { io::writeText(file, text); });
}

} // namespace voxloom::ui
