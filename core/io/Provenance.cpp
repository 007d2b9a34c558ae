#include "core/io/Provenance.h"

#include "core/base/Text.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/ProjectionFile.h"

#include <algorithm>

namespace voxloom::io {
namespace {

/// From a header of a fixed size, which has "job=" before it.
Provenance jobIn(std::string_view header) {
    const auto words = split(header.substr(std::min(header.find("job="), header.size())), {" \0", 2});
    return parseProvenance(words.empty() ? "" : words.front(), "", "=");
}

std::string placeOf(const Shard& shard) {
    return "part " + countText(shard.number + 1) + " of " + countText(shard.count);
}

} // namespace

Provenance readProvenance(const Path& path) {
    if (isZarrFolder(path)) {
        return zarrProvenance(path);
    }
    if (std::error_code error;
        !std::filesystem::is_regular_file(path, error) || std::filesystem::is_empty(path, error)) {
        return {};
    }
    const auto format = formatOf(path);

    if (format == ".tck") {
        const auto start = InputFile(path).readStart();
        return parseProvenance(start.substr(0, start.find("\nEND\n")), "voxloom_", ": ");
    }
    if (format == ".trk" || format == ".mrc" || format == ".rec" || format == ".map") {
        return jobIn(InputFile(path).readStart().substr(0, 1000));
    }
    if (isTiffName(path)) {
        return tiffProvenance(path);
    }
    if (isHdf5Name(path)) {
        return hdf5Provenance(path);
    }
    if (format == ".nii") {
        return niftiProvenance(path);
    }
    return format == ".trx" ? trxProvenance(path)
                            : (format == ".vtp" ? vtpProvenance(InputFile(path).readStart()) : Provenance());
}

std::string JobPart::text() const {
    return digest + "-" + std::to_string(shard.number + 1) + "/" + std::to_string(shard.count);
}

std::optional<JobPart> JobPart::of(const Provenance& provenance) {
    const std::string text = provenance.contains("job") ? provenance.at("job") : "";
    const auto dash = text.find('-');
    const auto shard = dash != std::string::npos ? parseShard(text.substr(dash + 1)) : std::nullopt;
    return shard ? std::optional(JobPart{text.substr(0, dash), *shard}) : std::nullopt;
}

std::vector<Path> inJoiningOrder(std::vector<Path> files) {
    std::vector<JobPart> parts(files.size());
    std::ranges::transform(files, parts.begin(),
                           [](const Path& file) { return JobPart::of(readProvenance(file)).value_or(JobPart{}); });
    const auto model = std::ranges::find_if(parts, [](const JobPart& part) { return part.shard.count > 1; });
    if (model == parts.end() || files.size() == 1) {
        sortAsNumbered(files);
        return files;
    }
    const Path& example = files[model - parts.begin()];
    std::map<std::uint64_t, Path> ordered;
    for (std::size_t number = 0; number < files.size(); ++number) {
        const auto& [digest, shard] = parts[number];
        if (digest != model->digest || shard.count != model->shard.count) {
            throw InputError(files[number], "is no part of the job of " + example.string() +
                                                ": it was made from other inputs, with other settings, or as one of "
                                                "another number of parts.");
        }
        if (const auto [taken, isNew] = ordered.emplace(shard.number, files[number]); !isNew) {
            throw InputError(files[number], "is " + placeOf(shard) + ", and so is " + taken->second.string() + ".");
        }
    }
    std::vector<Path> result;
    for (Shard shard{0, model->shard.count}; shard.number < shard.count; ++shard.number) {
        if (!ordered.contains(shard.number)) {
            throw InputError(example, "is " + placeOf(model->shard) + ", and " + placeOf(shard) +
                                          " is missing. Make that part, and name it too.");
        }
        result.push_back(ordered.at(shard.number));
    }
    return result;
}

} // namespace voxloom::io
