#include "ui/views/ToolDrags.h"

#include "render/Picking.h"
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

PointDrag marking(Workspace& workspace, const Layer& segments, glm::dvec3 start) {
    const Tool tool = workspace.scene().tool;
    const LayerStatus& status = workspace.status(segments.id);
    if (!status.grid) {
        return {};
    }
    const double radius = status.appearance.number("brush");
    const double number = tool == Tool::PaintObject ? markerNumberAt(segments, start) : 0;
    const double gap = std::max(radius, status.grid->smallestSpacing()) / 2;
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
    if (workspace.scene().tool == Tool::Ruler) {
        stroke = measuring(workspace, pointAt(pixel));
    } else if (const Layer* segments = workspace.scene().currentSegments();
               segments != nullptr && workspace.scene().tool != Tool::Point && workspace.scene().tool < Tool::Ruler) {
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
    } else if (const auto ends = render::stretchWithin(viewer.cameras().projection(view).rayAt(pixel),
                                                       viewer.drawList().crop.value_or(grid.bounds()))) {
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
