#pragma once

#include "core/scene/Scene.h"

namespace voxloom {

/// A text that differs whenever a layer's files may: with the version, any recipe or file that it depends on, and for
/// lines the maps that they are measured on.
[[nodiscard]] std::string resultKeyOf(const Scene& scene, const Layer& layer);

/// What `run` has written of one layer, kept in a hidden folder beside those files.
class RunRecord {
public:
    /// The files are `stem` with an ending each.
    RunRecord(Path stem, const Path& project);

    /// Whether all its files are there, and are of this key. A table that has been edited since is left as it is.
    /// Throws InputError for a result that has been.
    [[nodiscard]] bool isFinished(const std::string& key) const;
    /// Throws InputError unless each file is missing, or is just as this project's last run wrote it.
    void requireReplaceable(const std::vector<Path>& files) const;
    /// Before and after they are written.
    void begin(const std::vector<Path>& files);
    void finish(const std::string& key);

private:
    [[nodiscard]] Path fileWith(const std::string& ending) const { return stem_.string() + ending; }
    [[nodiscard]] bool isChanged(const std::string& ending) const;
    void save() const;

    Path stem_;
    Path file_;
    std::string ownProject_;
    std::string project_;
    std::string key_;
    /// By ending; "-" while it is being written.
    std::map<std::string, std::string> checksums_;
};

} // namespace voxloom
