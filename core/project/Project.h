#pragma once

#include "core/scene/Scene.h"

namespace voxloom {

inline constexpr int projectVersion = 3;

struct Project {
    /// Its files are named as the process finds them.
    Scene scene;
    /// Nothing to frame the scene afresh.
    std::optional<CameraLayout> cameraLayout;
    /// Of the inputs, as they were when it was saved.
    std::map<Path, std::string> checksums;
    /// In an autosave, the project that it stands in for, if that has a file.
    Path original;
    /// What reading it, or changing it by settings, has to tell.
    std::vector<std::string> notes;
};

[[nodiscard]] bool isProjectFile(const Path& path);
/// An input that is missing keeps the checksum that the project has for it.
void writeProject(const Path& path, const Project& project);
/// Its layers' ids follow those of `earlier`. An input that is not where it was is looked for beside the project.
[[nodiscard]] Project readProject(const Path& path, const Scene& earlier = {});

struct InputProblem {
    Path file;
    /// Or else it has changed.
    bool isMissing = false;
    std::string text;
};
[[nodiscard]] std::vector<InputProblem> problemsOf(const Project& project);
/// Makes the layers' saved results hold for their recipes and files as they are named now, unless a file has changed.
void validateSavedResults(Project& project);
/// Puts `found` in the place of a missing input. Other missing ones that have moved with it follow.
void relocate(Project& project, const Path& missing, const Path& found);

/// Each is NAME=VALUE. NAME is a layer's name, for its file; LAYER.PARAMETER; a parameter, for every layer that has
/// it; or "input", for the first layer's file. An empty value resets a parameter. Hand edits follow a voxel size that
/// is set, or that has changed in a file. With another input, the masks and the like that lie with the earlier one are
/// replaced by those that lie with the new; it throws InputError for one of a specimen that has no such counterpart.
void applySettings(Project& project, const std::vector<std::string>& settings);

} // namespace voxloom
