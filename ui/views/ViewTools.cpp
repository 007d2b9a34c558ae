#include "ui/views/ViewTools.h"

#include "core/base/Text.h"
#include "core/scene/Slicing.h"
#include "render/Picking.h"

#include <glm/gtc/quaternion.hpp>

namespace voxloom::ui {
namespace {

using render::View;

/// Adds a point at the press, which the drag then moves.
Drag placing(render::Viewer& viewer, View view, glm::dvec2 pixel) {
    const bool isAngle = viewer.workspace().scene().tool == Tool::Angle;
    const auto place = [&viewer, view, isAngle, grid = viewer.drawList().grid.value()](glm::dvec2 at, bool isNew) {
        const auto point =
            tidied(render::pickPlane(viewer.drawList(), viewer.cameras(), view, at).value_or(glm::dvec3(0)), grid);
        viewer.workspace().edit([&](Scene& scene) {
            if (isAngle) {
                Numbers corners = scene.view.numbers("angle");
                corners.resize(isNew ? corners.size() % 9 : std::max<std::size_t>(corners.size(), 3) - 3);
                corners.insert(corners.end(), {point.x, point.y, point.z});
                scene.view.set("angle", corners);
                return;
            }
            auto points = namedPointsOf(scene.view);
            if (isNew || points.empty()) {
                points.push_back({"Point " + std::to_string(points.size() + 1)});
            }
            points.back().position = point;
            setNamedPoints(scene.view, points);
        });
    };
    place(pixel, true);
    return [place](glm::dvec2 now, glm::dvec2 /*change*/) { place(now, false); };
}

/// The image turns with the pointer, about the crosshair.
Drag turning(render::Viewer& viewer, View view, glm::dvec2 pixel) {
    const DrawList& drawList = viewer.drawList();
    const auto projection = viewer.cameras().projection(view);
    const glm::dvec2 pivot = projection.toPixel(drawList.cursor);
    const glm::dvec3 towardsViewer = glm::transpose(glm::dmat3(projection.worldToEye))[2];
    return [&viewer, pivot, towardsViewer, from = pixel - pivot, axes = drawList.sliceAxes](glm::dvec2 now,
                                                                                            glm::dvec2 /*change*/) {
        const glm::dvec2 to = now - pivot;
        const double clockwise = std::atan2(from.x * to.y - from.y * to.x, glm::dot(from, to));
        viewer.workspace().edit([&](Scene& scene) {
            turnSlices(scene.view, glm::mat3_cast(glm::angleAxis(clockwise, towardsViewer)) * axes);
        });
    };
}

/// Moves the face of the crop box, or the slice that cuts it, by which the pointer's ray enters what is shown.
Drag cropping(render::Viewer& viewer, glm::dvec2 pixel) {
    const DrawList& drawList = viewer.drawList();
    const auto projection = viewer.cameras().projection(View::Space);
    const Box whole = drawList.grid.value().bounds();
    const auto ends = render::stretchShown(drawList, projection.rayAt(pixel), whole);
    if (!ends) {
        return {};
    }
    const glm::dvec3 grip = ends->front();
    const Box box = drawList.crop.value_or(whole);
    // The low faces, the high ones, and the slices.
    std::array<double, 9> gaps{};
    for (int axis = 0; axis < 3; ++axis) {
        gaps.at(axis) = std::abs(grip[axis] - box.low[axis]);
        gaps.at(3 + axis) = std::abs(grip[axis] - box.high[axis]);
        gaps.at(6 + axis) = drawList.keptSides[axis] != 0 ? std::abs(drawList.heightOf(grip, axis)) : 1e300;
    }
    const auto face = static_cast<int>(std::ranges::min_element(gaps) - gaps.begin());
    const int axis = face % 3;
    const glm::dvec3 normal = (face < 6 ? glm::dmat3(1) : drawList.sliceAxes)[axis];
    const double size = projection.pixelSize();
    // A face that is seen head on has no direction on the screen, and moves with the pointer's height.
    glm::dvec2 way = projection.toPixel(grip + size * normal) - projection.toPixel(grip);
    way = glm::length(way) > 0.2 ? way : glm::dvec2(0, -1);
    return [=, &viewer, cursor = drawList.cursor](glm::dvec2 now, glm::dvec2 /*change*/) {
        const double travel = size * glm::dot(now - pixel, way) / glm::dot(way, way);
        const double percent = 100 * (grip[axis] + travel - whole.low[axis]) / (whole.high[axis] - whole.low[axis]);
        viewer.workspace().edit([&](Scene& scene) {
            if (face < 6) {
                scene.view.set(std::string("crop-") + std::string_view("xyz").at(axis) + (face < 3 ? "-from" : "-to"),
                               std::clamp(std::round(10 * percent) / 10, 0.0, 100.0));
            } else {
                scene.cursor = cursorWithin(whole, cursor + travel * normal);
            }
        });
    };
}

/// Of the lines that it is shown, keeps the one in front among those within a few pixels of a place in a view.
class LineFinder {
public:
    LineFinder(render::Viewer& viewer, View view, glm::dvec2 pixel)
        : drawList_(viewer.drawList()), view_(view), ray_(viewer.cameras().projection(view).rayAt(pixel)),
          reach_(4 * viewer.cameras().pixelRatio() * viewer.cameras().projection(view).pixelSize()) {}

    template <class Point>
    void consider(std::span<const Point> line, double radius, const std::string& kind, std::size_t number,
                  const std::string& layer) {
        const double earlier = rank_;
        for (std::size_t next = 1; next < line.size(); ++next) {
            const auto [point, depth, off] = ray_.approachOf(line[next - 1], line[next]);
            const double rank = view_ == View::Space ? depth + 10 * off : off;
            if (off <= reach_ + radius && rank < rank_ && isShown(point, radius)) {
                rank_ = rank;
                place_ = point;
            }
        }
        if (rank_ < earlier) {
            path_.assign(line.begin(), line.end());
            name_ = kind + " " + std::to_string(number + 1) + " of " + layer;
        }
    }

    void applyTo(Scene& scene) const {
        scene.view.set("path", numbersOfPoints(path_)).set("along", {});
        scene.view.set("path-name",
                       path_.empty()
                           ? ""
                           : name_ + ": " + lengthWithUnit(pathLengthOf(scene.view), drawList_.grid.value().unit, 4));
        scene.cursor = path_.empty() ? scene.cursor : place_;
    }

private:
    [[nodiscard]] bool isShown(glm::dvec3 point, double radius) const {
        return view_ == View::Space
                   ? !render::isCutAway(drawList_, point)
                   : std::abs(drawList_.heightOf(point, numberOf(view_))) <= drawList_.slab / 2 + radius + reach_;
    }

    DrawList drawList_;
    View view_;
    render::Ray ray_;
    double reach_;
    double rank_ = std::numeric_limits<double>::infinity();
    std::vector<glm::dvec3> path_;
    std::string name_;
    glm::dvec3 place_{0};
};

void considerBranches(LineFinder& finder, const Proofread& proofread, const std::string& layer) {
    for (std::size_t number = 0; number < proofread.branches.size(); ++number) {
        std::vector<glm::dvec3> line;
        for (const int node : proofread.branches[number].nodes) {
            line.push_back(proofread.network.nodes[node].position);
        }
        finder.consider<glm::dvec3>(line, proofread.branches[number].meanRadius, "Branch", number, layer);
    }
}

double shortestShown(const DrawList& drawList, LayerId layer) {
    const auto found = std::ranges::find(drawList.lines, layer, &LinesDrawing::layer);
    return found != drawList.lines.end() ? found->shortestInSpace : 0;
}

void considerLines(LineFinder& finder, const Streamlines& lines, double shortest, const std::string& layer) {
    for (std::size_t number = 0; number < lines.count(); ++number) {
        if (shortest == 0 || lengthOf(lines.line(number)) >= shortest) {
            finder.consider<glm::vec3>(lines.line(number), 0, "Line", number, layer);
        }
    }
}

} // namespace

Drag startViewTool(render::Viewer& viewer, View view, glm::dvec2 pixel) {
    const Tool tool = viewer.workspace().scene().tool;
    if (view == View::Space) {
        return tool == Tool::Crop ? cropping(viewer, pixel) : nullptr;
    }
    if (tool == Tool::Angle || tool == Tool::NamePoint) {
        return placing(viewer, view, pixel);
    }
    return tool == Tool::TurnSlices ? turning(viewer, view, pixel) : nullptr;
}

glm::dvec3 cursorWithin(const Box& bounds, glm::dvec3 place) {
    const glm::dvec3 inset = 1e-5 * (bounds.high - bounds.low);
    return glm::clamp(place, bounds.low + inset, bounds.high - inset);
}

void pickLine(render::Viewer& viewer, View view, glm::dvec2 pixel) {
    Workspace& workspace = viewer.workspace();
    if (!viewer.drawList().grid) {
        return;
    }
    LineFinder finder(viewer, view, pixel);
    for (const auto& layer : std::vector(workspace.scene().layers)) {
        if (const auto& outcome = workspace.status(layer.id).network; layer.visible && outcome) {
            considerBranches(finder, *outcome->whole, layer.name);
        } else if (layer.visible && layer.hasLines()) {
            const auto fetched = std::make_shared<HostData>();
            workspace.fetch(
                layer.id, Fetch::Data,
                [fetched](const HostData& data, const std::exception_ptr& /*failure*/) { *fetched = data; });
            workspace.settle();
            if (fetched->lines) {
                considerLines(finder, *fetched->lines,
                              view == View::Space ? shortestShown(viewer.drawList(), layer.id) : 0, layer.name);
            }
        }
    }
    workspace.edit([&](Scene& scene) { finder.applyTo(scene); });
}

} // namespace voxloom::ui
