#include "ui/views/Gestures.h"

#include "core/base/Text.h"
#include "core/image/Images.h"
#include "core/scene/Slicing.h"
#include "render/Picking.h"
#include "ui/tools/trace/NetworkClicks.h"
#include "ui/tools/track/AtlasRegions.h"
#include "ui/views/ViewTools.h"

namespace voxloom::ui {
namespace {

using render::View;

constexpr double clickPixels = 4;

void moveSeed(Layer& tracts, glm::dvec3 centre, const Grid& grid) {
    const auto earlier = tracts.recipe.numbers("seed-sphere");
    auto sphere = numbersOf(tidied(centre, grid));
    sphere.push_back(earlier.empty() ? tidied(glm::dvec3(1.5 * grid.smallestSpacing()), grid).x : earlier.back());
    tracts.recipe.set("seed-sphere", sphere);
}

} // namespace

void Gestures::press(glm::dvec2 pixel, Qt::MouseButton button, Qt::KeyboardModifiers keys) {
    if (!viewer_->drawList().grid || isDragging()) {
        return;
    }
    auto& cameras = viewer_->cameras();
    view_ = cameras.viewAt(pixel);
    pressed_ = last_ = pixel;
    beforePress_ = viewer_->workspace().scene();
    if (button == Qt::MiddleButton || keys.testFlag(Qt::ShiftModifier)) {
        drag_ = [this, &cameras](glm::dvec2 /*pixel*/, glm::dvec2 change) { cameras.pan(view_, change); };
    } else if (button == Qt::RightButton && view_ == View::Space) {
        drag_ = [this, &cameras](glm::dvec2 /*pixel*/, glm::dvec2 change) {
            cameras.zoom(view_, std::exp(-change.y / 200), pressed_);
        };
    } else if (button == Qt::RightButton) {
        drag_ = windowing();
    } else if (button == Qt::LeftButton) {
        pressLeft(pixel, keys);
    }
}

void Gestures::pressLeft(glm::dvec2 pixel, Qt::KeyboardModifiers keys) {
    if (viewer_->workspace().scene().tool == Tool::PickLine) {
        click_ = [this, view = view_, pixel] {
            whenSettled_([=](render::Viewer& viewer) { pickLine(viewer, view, pixel); });
        };
        drag_ = [this](glm::dvec2 /*pixel*/, glm::dvec2 change) {
            viewer_->cameras().orbit(view_ == View::Space ? change : glm::dvec2(0));
        };
        return;
    }
    drag_ = startViewTool(*viewer_, view_, pixel);
    drag_ = drag_ || view_ == View::Space ? drag_ : startTool(*viewer_, view_, pixel);
    if (!drag_) {
        drag_ = leftDrag(pixel, keys);
        alsoSelect(pixel, keys);
    }
}

void Gestures::alsoSelect(glm::dvec2 pixel, Qt::KeyboardModifiers keys) {
    if (viewer_->workspace().scene().currentSegments() != nullptr) {
        click_ = [this, view = view_, pixel, toggling = keys.testFlag(Qt::ControlModifier)] {
            whenSettled_([=](render::Viewer& viewer) { selectRegionAt(viewer, view, pixel, toggling); });
        };
    } else if (viewer_->workspace().scene().currentNetwork() != nullptr && !keys.testFlag(Qt::ControlModifier)) {
        click_ = [this, view = view_, pixel] {
            whenSettled_([=](render::Viewer& viewer) { clickOnNetwork(viewer, view, pixel); });
        };
    }
}

Drag Gestures::leftDrag(glm::dvec2 pixel, Qt::KeyboardModifiers keys) {
    const Scene& scene = viewer_->workspace().scene();
    const Layer* selected = scene.find(scene.selected);
    const bool onRegion = selected != nullptr && selected->isRoi();
    const bool withSeed =
        !keys.testFlag(Qt::ControlModifier) && scene.currentSegments() == nullptr && scene.currentNetwork() == nullptr;
    const auto shape =
        withSeed ? render::pickShape(viewer_->drawList(), viewer_->cameras(), view_, pixel) : std::nullopt;
    const Layer* caught = shape ? scene.find(shape->layer) : nullptr;
    // In a slice, a press within the live seed puts its centre there, as a press anywhere else does.
    if (shape && caught != nullptr && (view_ == View::Space || !caught->live)) {
        return moving(shape->layer, shape->centre, pixel);
    }
    if (view_ == View::Space) {
        click_ = [this, pixel, seeding = withSeed && !onRegion] { point(pixel, seeding); };
        return [this](glm::dvec2 /*pixel*/, glm::dvec2 change) { viewer_->cameras().orbit(change); };
    }
    if (onRegion && withSeed && selected->recipe.text("shape") == "image") {
        click_ = [this, view = view_, pixel] {
            if (const auto picked = render::pickPlane(viewer_->drawList(), viewer_->cameras(), view, pixel)) {
                toggleLabelAt(viewer_->workspace(), *picked);
            }
        };
        // A click chooses a label, so only what is no longer a click moves the image.
        return [this, move = moving(selected->id, pointOf(selected->recipe.numbers("shift")), pixel)](
                   glm::dvec2 now, glm::dvec2 change) {
            if (!click_) {
                move(now, change);
            }
        };
    }
    // While a region is selected, a click outside it leaves the seed where it is.
    const bool seeding = withSeed && (!onRegion || caught != nullptr);
    point(pixel, seeding);
    return [this, seeding](glm::dvec2 now, glm::dvec2 /*change*/) { point(now, seeding); };
}

Drag Gestures::moving(LayerId layer, glm::dvec3 centre, glm::dvec2 grip) {
    viewer_->workspace().edit([&](Scene& scene) { scene.selected = layer; });
    return
        [this, layer, centre, grip, grid = viewer_->drawList().grid.value()](glm::dvec2 pixel, glm::dvec2 /*change*/) {
            const auto projection = viewer_->cameras().projection(view_);
            const auto moved = projection.toWorld(projection.toPixel(centre) + glm::dvec3(pixel - grip, 0));
            viewer_->workspace().edit([&](Scene& scene) {
                if (scene.find(layer) == nullptr) {
                    return;
                }
                if (Layer& target = scene.at(layer); target.hasLines()) {
                    moveSeed(target, moved, grid);
                    scene.cursor = tidied(moved, grid);
                } else {
                    target.recipe.set(target.recipe.text("shape") == "image" ? "shift" : "centre",
                                      numbersOf(tidied(moved, grid)));
                }
            });
        };
}

void Gestures::point(glm::dvec2 pixel, bool withSeed) {
    const DrawList& drawList = viewer_->drawList();
    const auto picked = render::pickPlane(drawList, viewer_->cameras(), view_, pixel);
    if (!picked || !drawList.grid) {
        return;
    }
    viewer_->workspace().edit([&](Scene& scene) {
        scene.cursor = cursorWithin(drawList.bounds, *picked);
        if (const Layer* live = scene.liveTracts(); withSeed && live != nullptr) {
            moveSeed(scene.at(live->id), scene.cursor, *drawList.grid);
            scene.selected = live->id;
        }
    });
}

const ImageDrawing* Gestures::currentImage() const {
    return viewer_->drawList().currentImage(viewer_->workspace().scene().selected, true);
}

Drag Gestures::windowing() {
    const ImageDrawing* image = currentImage();
    if (image == nullptr) {
        return {};
    }
    return [this, layer = image->layer, range = image->range](glm::dvec2 pixel, glm::dvec2 /*change*/) {
        const glm::dvec2 travel = (pixel - pressed_) / 300.0;
        const double window = range.high - range.low;
        viewer_->workspace().edit([&](Scene& scene) {
            if (scene.find(layer) != nullptr) {
                scene.at(layer)
                    .appearance.set("window", std::max(window * std::exp(travel.x), 1e-30))
                    .set("level", range.low + window * (0.5 + travel.y));
            }
        });
    };
}

void Gestures::move(glm::dvec2 pixel) {
    if (glm::distance(pixel, pressed_) > clickPixels) {
        click_ = nullptr;
    }
    if (drag_) {
        drag_(pixel, pixel - std::exchange(last_, pixel));
    }
}

void Gestures::release() {
    drag_ = nullptr;
    if (click_) {
        std::exchange(click_, nullptr)();
    }
}

void Gestures::doubleClick(glm::dvec2 pixel) {
    Workspace& workspace = viewer_->workspace();
    if (beforePress_ && beforePress_->layers.size() == workspace.scene().layers.size()) {
        if (!beforePress_->hasSameWork(workspace.scene())) {
            workspace.undo();
        }
        workspace.stage(*beforePress_);
    }
    viewer_->cameras().toggleMaximised(viewer_->cameras().viewAt(pixel));
}

void Gestures::wheel(glm::dvec2 pixel, double notches, Qt::KeyboardModifiers keys) {
    const View view = viewer_->cameras().viewAt(pixel);
    if (view == View::Space || keys.testFlag(Qt::ControlModifier)) {
        viewer_->cameras().zoom(view, std::pow(1.15, notches), pixel);
        return;
    }
    // A touchpad sends parts of a notch.
    double whole = 0;
    spareNotches_ = std::modf(spareNotches_ + notches, &whole);
    step(pixel, static_cast<int>(whole));
}

void Gestures::step(glm::dvec2 pixel, int slices) {
    const DrawList& drawList = viewer_->drawList();
    const View view = viewer_->cameras().viewAt(pixel);
    if (!drawList.grid || view == View::Space || slices == 0) {
        return;
    }
    // Slices that lie along the grid land on voxel centres.
    const int axis = numberOf(view);
    const Grid grid = CanonicalGrid(*drawList.grid).grid;
    const glm::dvec3 normal = drawList.sliceAxes[axis];
    const double spacing = drawList.sliceSpacing(axis);
    const double origin = glm::dot(grid.toWorld(grid.shape / 2), normal);
    const double middle = glm::dot(drawList.bounds.centre(), normal);
    const double reach =
        std::max(glm::dot(drawList.bounds.high - drawList.bounds.low, glm::abs(normal)) - spacing, 0.0) / 2;
    viewer_->workspace().edit([&](Scene& scene) {
        if (const double length = pathLengthOf(scene.view);
            view == View::Axial && scene.view.isSet("along") && length > 0) {
            scene.view.set(
                "along",
                std::clamp(scene.view.number("along") + 100 * slices * grid.smallestSpacing() / length, 0.0, 100.0));
            return;
        }
        const double now = glm::dot(scene.cursor, normal);
        const double level = std::clamp(origin + spacing * (std::round((now - origin) / spacing) + slices),
                                        middle - reach, middle + reach);
        scene.cursor = scene.cursor - now * normal + level * normal;
    });
}

std::string Gestures::readOut(glm::dvec2 pixel) const {
    const DrawList& drawList = viewer_->drawList();
    const auto point = render::pickPlane(drawList, viewer_->cameras(), viewer_->cameras().viewAt(pixel), pixel);
    if (!point || !drawList.grid) {
        return "";
    }
    const auto listed = [](glm::dvec3 values, int digits) {
        return join({numberText(values.x, digits), numberText(values.y, digits), numberText(values.z, digits)}, ", ");
    };
    std::string text = listed(tidied(*point, *drawList.grid), 5) + " " + drawList.grid->unit;
    if (const ImageDrawing* image = currentImage()) {
        const Volume& volume = *image->volume;
        if (const glm::ivec3 voxel = glm::round(volume.grid.worldToVoxel() * glm::dvec4(*point, 1));
            volume.grid.contains(voxel)) {
            double squares = 0;
            for (int frame = 0; image->colourMap == ColourMap::Rgb && frame < volume.frames; ++frame) {
                squares += std::pow(volume.at(volume.grid.indexOf(voxel), frame), 2);
            }
            // The length of a direction's colour is its anisotropy.
            const double value =
                image->colourMap == ColourMap::Rgb ? std::sqrt(squares) : viewer_->valueAt(volume, voxel);
            const Layer* layer = viewer_->workspace().scene().find(image->layer);
            const bool isPart = layer != nullptr && layer->isImageFile() && readsPart(layer->recipe);
            text += "     voxel " + listed(voxel, 9) + (isPart ? " of the part" : "") + "     value " +
                    numberText(value, 5);
        }
    }
    if (const Layer* atlas = atlasIn(viewer_->workspace().scene())) {
        const LayerStatus& status = viewer_->workspace().status(atlas->id);
        if (const auto label = labelAt(status, *point);
            label != 0 && status.labelNames && status.labelNames->contains(label)) {
            text += "     " + status.labelNames->at(label);
        }
    }
    return text;
}

} // namespace voxloom::ui
