#pragma once

#include "core/scene/Workspace.h"

namespace voxloom {

/// Hand edits of a layer of segments. They are kept as points in the world, as regions' numbers change under a
/// slider. Each needs the workspace to be settled, and does nothing if the layer has no result.
class RegionEdits {
public:
    RegionEdits(Workspace& workspace, LayerId layer)
        : workspace_(&workspace), layer_(layer), segments_(workspace.probe(layer)) {}

    /// Selects the region there alone, or with `toggling` adds it to the selection or takes it out.
    void select(glm::dvec3 point, bool toggling);
    void select(std::span<const glm::dvec3> points);
    void rename(glm::dvec3 point, const std::string& name);

    // These work on the selection.
    void hide();
    void isolate();
    void showAll();
    void join();
    /// Takes back the latest join by hand within each region, or else its last merge. Throws InputError, once the
    /// others are split,
    /// for a region that has neither.
    void split();

private:
    [[nodiscard]] Numbers numbers(const char* name) const;
    [[nodiscard]] std::vector<std::uint32_t> regionsAt(const Numbers& points) const;
    /// Sets values of the recipe or the appearance.
    void set(const std::map<std::string, Value>& values);

    Workspace* workspace_;
    LayerId layer_;
    LabelProbe* segments_;
};

} // namespace voxloom
