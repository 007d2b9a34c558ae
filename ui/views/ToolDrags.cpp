#include "ui/views/ToolDrags.h"

#include "core/scene/Slicing.h"
#include "render/Picking.h"
#include "ui/tools/classify/Strokes.h"
#include "ui/tools/measure/Anchors.h"
#include "ui/tools/measure/Correcting.h"
#include "ui/tools/segment/MarkerEdits.h"
#include "ui/tools/segment/RegionEdits.h"

namespace voxloom::ui {
namespace {

using render::View;
using PointDrag = std::function<void(glm::dvec3 point)>;

PointDrag measuring(Workspace& workspace, glm::dvec3 start) {
    return [&workspace, start](glm::dvec3 end) {
        workspace.edit(
            [&](Scene& scene) { scene.view.set("ruler", Numbers{start.x, start.y, start.z, end.x, end.y, end.z}); });
    };
}

/// That of a layer's input, so that a stroke need not wait for the layer's first result.
std::optional<Grid> inputGridOf(const Workspace& workspace, const Layer& layer) {
    return workspace.status(layer.parent).grid;
}

PointDrag marking(Workspace& workspace, const Layer& segments, glm::dvec3 start) {
    const Tool tool = workspace.scene().tool;
    const auto grid = inputGridOf(workspace, segments);
    const Parameters& appearance = workspace.status(segments.id).appearance;
    if (!grid || !appearance.isSet("brush")) {
        return {};
    }
    const double radius = appearance.number("brush");
    const double number = tool == Tool::PaintObject ? markerNumberAt(segments, start) : 0;
    const double gap = std::max(radius, grid->smallestSpacing()) / 2;
    return [&workspace, layer = segments.id, tool, radius, number, gap,
            last = std::optional<glm::dvec3>()](glm::dvec3 point) mutable {
        if (workspace.scene().find(layer) == nullptr || (last && glm::distance(*last, point) < gap)) {
            return;
        }
        workspace.edit([&](Scene& scene) {
            if (tool == Tool::Erase) {
                eraseMarkers(scene.at(layer), point, radius);
            } else {
                paintMarker(scene.at(layer), last.value_or(point), point, radius, number);
            }
        });
        last = point;
    };
}

/// Lays dabs of a layer's brush along the pointer's way, so near each other that they make a line.
PointDrag brushing(Workspace& workspace, const Layer& layer, const std::optional<Grid>& voxels, View view,
                   std::function<void(Scene&, const Dab&)> apply) {
    const Parameters& appearance = workspace.status(layer.id).appearance;
    if (!voxels || !appearance.isSet("brush")) {
        return {};
    }
    // A disc lies across an axis of the world, as an oblique slice does not.
    const bool isBall = (layer.appearance.has("brush-3d") && layer.appearance.flag("brush-3d")) ||
                        sliceAxesOf(workspace.scene().view) != glm::dmat3(1);
    const Dab brush{.radius = appearance.number("brush"), .axis = isBall ? 3 : numberOf(view)};
    return [&workspace, brush, apply = std::move(apply), grid = *voxels,
            last = std::optional<glm::dvec3>()](glm::dvec3 point) mutable {
        const double gap = std::max(brush.radius, grid.smallestSpacing()) / 2;
        const int steps = last ? static_cast<int>(std::min(glm::distance(*last, point) / gap, 500.0)) : 1;
        if (steps == 0) {
            return;
        }
        workspace.edit([&](Scene& scene) {
            for (int step = 1; step <= steps; ++step) {
                apply(scene, {tidied(glm::mix(last.value_or(point), point, 1.0 * step / steps), grid), brush.radius,
                              brush.axis});
            }
        });
        last = point;
    };
}

PointDrag teaching(Workspace& workspace, const Layer& classifier, View view) {
    const auto grid = inputGridOf(workspace, classifier);
    return brushing(workspace, classifier, grid, view, [id = classifier.id, grid](Scene& scene, const Dab& dab) {
        if (scene.find(id) != nullptr && scene.tool == Tool::Teach) {
            teach(scene.at(id), dab);
        } else if (scene.find(id) != nullptr) {
            unteach(scene.at(id), dab, grid.value());
        }
    });
}

PointDrag masking(Workspace& workspace, const Layer& mask, View view) {
    return brushing(workspace, mask, mask.isRoi() ? workspace.grid() : workspace.status(mask.id).grid, view,
                    [id = mask.id](Scene& scene, const Dab& dab) {
                        if (scene.find(id) != nullptr) {
                            Numbers dabs = scene.at(id).recipe.numbers("dabs");
                            dabs.insert(dabs.end(), {dab.centre.x, dab.centre.y, dab.centre.z, dab.radius,
                                                     1.0 * dab.axis, scene.tool == Tool::PaintMask ? 1.0 : 0.0});
                            scene.at(id).recipe.set("dabs", dabs);
                        }
                    });
}

/// Takes the selected region's label; with none selected, that at the point, and selects what is painted there.
void takeLabel(Scene& scene, glm::dvec3 point) {
    const Numbers selected = labelsToCorrect(scene).appearance.numbers("selected");
    correct(scene, {.kind = measure::Correction::TakeLabel, .point = selected.empty() ? point : pointOf(selected)});
    labelsToCorrect(scene).appearance.set("selected", selected.empty() ? numbersOf(point) : selected);
}

/// The first click selects its region, and the second divides that.
void divideAt(Scene& scene, glm::dvec3 point) {
    Parameters& appearance = labelsToCorrect(scene).appearance;
    const Numbers first = appearance.numbers("anchor");
    appearance.set("anchor", first.empty() ? numbersOf(point) : Numbers()).set("selected", numbersOf(point));
    if (!first.empty()) {
        correct(scene, {.kind = measure::Correction::Split, .point = pointOf(first), .other = point});
    }
}

PointDrag correcting(Workspace& workspace, const Layer& labels, View view) {
    using measure::Correction;
    return brushing(workspace, labels, workspace.status(labels.id).grid, view,
                    [tool = workspace.scene().tool, anchors = Anchors(workspace, labels),
                     isFirst = true](Scene& scene, const Dab& dab) mutable {
                        const bool starts = std::exchange(isFirst, false);
                        if (scene.currentSegments() == nullptr || (!starts && tool >= Tool::FillLabel)) {
                            return;
                        }
                        if (tool == Tool::SplitLabel) {
                            divideAt(scene, dab.centre);
                            return;
                        }
                        if (starts && tool != Tool::EraseLabel) {
                            takeLabel(scene, dab.centre);
                        }
                        const auto kind = tool == Tool::FillLabel
                                              ? Correction::Fill
                                              : (tool == Tool::EraseLabel ? Correction::Erase : Correction::Paint);
                        correct(scene, {.kind = kind, .point = dab.centre, .radius = dab.radius, .axis = dab.axis});
                        if (kind != Correction::Fill) {
                            anchors.avoid(dab, labelsToCorrect(scene));
                        }
                    });
}

} // namespace

glm::dvec3 tidied(glm::dvec3 point, const Grid& grid) {
    const double scale = std::pow(10.0, 2 - std::floor(std::log10(grid.smallestSpacing())));
    return glm::round(point * scale) / scale + 0.0;
}

Drag startTool(render::Viewer& viewer, View view, glm::dvec2 pixel) {
    Workspace& workspace = viewer.workspace();
    const auto pointAt = [&viewer, view, grid = viewer.drawList().grid.value()](glm::dvec2 any) {
        return tidied(render::pickPlane(viewer.drawList(), viewer.cameras(), view, any).value_or(glm::dvec3(0)), grid);
    };
    PointDrag stroke;
    const Tool tool = workspace.scene().tool;
    const Layer* segments = workspace.scene().currentSegments();
    if (tool == Tool::Ruler) {
        stroke = measuring(workspace, pointAt(pixel));
    } else if (const Layer* mask = workspace.scene().paintedMask();
               mask != nullptr && (tool == Tool::PaintMask || tool == Tool::EraseMask)) {
        stroke = masking(workspace, *mask, view);
    } else if (const Layer* classifier = workspace.scene().currentClassifier();
               classifier != nullptr && (tool == Tool::Teach || tool == Tool::Unteach)) {
        stroke = teaching(workspace, *classifier, view);
    } else if (segments != nullptr && tool >= Tool::PaintLabel && tool <= Tool::SplitLabel) {
        stroke = correcting(workspace, *segments, view);
    } else if (segments != nullptr && segments->recipe.has("paint") && tool != Tool::Point && tool < Tool::Ruler) {
        stroke = marking(workspace, *segments, pointAt(pixel));
    }
    if (!stroke) {
        return {};
    }
    stroke(pointAt(pixel));
    return [stroke, pointAt](glm::dvec2 now, glm::dvec2 /*change*/) { stroke(pointAt(now)); };
}

void selectRegionAt(render::Viewer& viewer, View view, glm::dvec2 pixel, bool toggling) {
    Workspace& workspace = viewer.workspace();
    const Layer* current = workspace.scene().currentSegments();
    LabelProbe* segments = current != nullptr ? workspace.probe(current->id) : nullptr;
    if (segments == nullptr) {
        return;
    }
    const LayerId layer = current->id;
    const Grid grid = workspace.status(layer).grid.value();
    std::optional<glm::dvec3> point;
    if (view != View::Space) {
        point = render::pickPlane(viewer.drawList(), viewer.cameras(), view, pixel);
    } else if (const auto ends = render::stretchShown(viewer.drawList(), viewer.cameras().projection(view).rayAt(pixel),
                                                      grid.bounds())) {
        point = segments->pick(ends->front(), ends->back());
    }
    if (!point) {
        RegionEdits(workspace, layer).select({});
        return;
    }
    // The voxel's centre stays in its voxel when it is rounded.
    const auto centre = tidied(grid.toWorld(grid.voxelNear(*point)), grid);
    RegionEdits(workspace, layer).select(centre, toggling);
    if (view == View::Space) {
        workspace.edit([&](Scene& scene) { scene.cursor = centre; });
    }
}

} // namespace voxloom::ui
