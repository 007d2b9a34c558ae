#include "core/project/RunRecord.h"

#include "core/base/Version.h"
#include "core/io/Companions.h"
#include "core/io/image/VolumeFormats.h"
#include "core/project/Inputs.h"
#include "core/scene/Dependencies.h"

#include <fstream>

namespace voxloom {
namespace {

std::string longDigestOf(const std::string& text) {
    return digestOf(text) + "-" + std::to_string(std::hash<std::string>()(text));
}

bool hasContent(const Path& file) {
    std::error_code error;
    return io::isZarrFolder(file) ||
           (std::filesystem::is_regular_file(file, error) && !std::filesystem::is_empty(file, error));
}

[[noreturn]] void refuseChanged(const Path& file) {
    throw InputError(file, "has been changed since it was computed. Move it away, or pass --force to replace it.");
}

} // namespace

std::string resultKeyOf(const Scene& scene, const Layer& layer) {
    std::string key = version + layer.name;
    const auto add = [&](const Layer& any) {
        key += recipeKeyOf(scene, any) + any.recipe.keyUpTo(Stage::Appearance);
        for (const Layer* source : sourcesOf(scene, any)) {
            for (const auto& file : filesNamedBy(recipeOf(scene, *source))) {
                key += io::stampOf(file);
            }
        }
    };
    add(layer);
    for (const auto& other : scene.layers) {
        if (layer.hasLines() && (other.isImageFile() || other.kind() == DataKind::DiffusionModel)) {
            key += other.name;
            add(other);
        }
    }
    return longDigestOf(key);
}

RunRecord::RunRecord(Path stem, const Path& project)
    : stem_(std::move(stem)), file_(stem_.parent_path() / ".voxloom" / (stem_.filename().string() + ".run")),
      ownProject_(longDigestOf(relativePathOf(project, stem_.parent_path()))) {
    std::ifstream stream(file_);
    stream >> project_ >> key_;
    for (std::string ending, checksum; stream >> ending >> checksum;) {
        checksums_[ending] = checksum;
    }
}

bool RunRecord::isChanged(const std::string& ending) const {
    return checksums_.at(ending) != "-" && checksums_.at(ending) != checksumOf(fileWith(ending));
}

bool RunRecord::isFinished(const std::string& key) const {
    if (key != key_ ||
        !std::ranges::all_of(checksums_, [&](const auto& entry) { return hasContent(fileWith(entry.first)); })) {
        return false;
    }
    for (const auto& [ending, checksum] : checksums_) {
        if (!ending.ends_with(".csv") && isChanged(ending)) {
            refuseChanged(fileWith(ending));
        }
    }
    return !checksums_.empty();
}

void RunRecord::requireReplaceable(const std::vector<Path>& files) const {
    for (const auto& file : files) {
        const auto ending = file.string().substr(stem_.string().size());
        if (!hasContent(file)) {
            continue;
        }
        if (!checksums_.contains(ending)) {
            throw InputError(file, "exists already. Pass --force to overwrite it.");
        }
        if (project_ != ownProject_) {
            throw InputError(
                file,
                "is a result of another project. Give this one a folder of its own, or pass --force to replace it.");
        }
        if (isChanged(ending)) {
            refuseChanged(file);
        }
    }
}

void RunRecord::begin(const std::vector<Path>& files) {
    project_ = ownProject_;
    key_ = "-";
    checksums_.clear();
    for (const auto& file : files) {
        checksums_[file.string().substr(stem_.string().size())] = "-";
    }
    save();
}

void RunRecord::finish(const std::string& key) {
    key_ = key;
    for (auto& [ending, checksum] : checksums_) {
        checksum = checksumOf(fileWith(ending));
    }
    save();
}

void RunRecord::save() const {
    std::string text = project_ + '\n' + key_ + '\n';
    for (const auto& [ending, checksum] : checksums_) {
        text.append(ending).append(" ").append(checksum).append("\n");
    }
    io::writeText(file_, text);
}

} // namespace voxloom
