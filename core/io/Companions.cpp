#include "core/io/Companions.h"

#include "core/base/Text.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/Remote.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/ProjectionFile.h"
#include "core/io/projections/TiltAngles.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/io/text/Gradients.h"

#include <algorithm>

#include <sys/stat.h>

namespace voxloom::io {
namespace {

namespace fs = std::filesystem;

/// The data of an NRRD, MetaImage or MRtrix header. A list or a pattern stands for every file in the folder.
std::vector<Path> dataFilesOf(const Path& header) {
    const auto name = dataFileNamedIn(header, {"data file", "datafile", "elementdatafile", "file"});
    if (namesManyFiles(name)) {
        return filesIn(fs::absolute(header).parent_path());
    }
    // MRtrix puts an offset after the name.
    return {header.parent_path() / name, header.parent_path() / name.substr(0, name.rfind(' '))};
}

std::vector<Path> companionsOf(const Path& file) {
    const auto format = formatOf(file);
    std::vector<Path> files{tiltFileOf(file)};
    if (format == ".nhdr" || format == ".mhd" || format == ".mih") {
        std::ranges::copy(dataFilesOf(file), std::back_inserter(files));
    } else if (format == ".hdr" || format == ".img") {
        for (const auto* ending : {".hdr", ".img", ".hdr.gz", ".img.gz", ".HDR", ".IMG"}) {
            if (const Path partner = file.parent_path() / (stemOf(file) + ending); partner != file) {
                files.push_back(partner);
            }
        }
    } else if (isTiffName(file)) {
        std::ranges::remove_copy(filesOfOmeSet(file), std::back_inserter(files), file);
    } else if (isHdf5Name(file)) {
        for (const auto& linked : filesLinkedFromHdf5(file)) {
            files.insert(files.end(), {file.parent_path() / linked, file.parent_path() / linked.filename()});
        }
    }
    if (!isStreamlineFile(file)) {
        const auto [bval, bvec, table] = findGradientFiles(file, {});
        files.insert(files.end(), {bval, bvec, table});
    }
    return files;
}

} // namespace

Path fileOf(const Path& input) {
    const auto colon = input.string().rfind(':');
    std::error_code error;
    return colon != std::string::npos && !fs::exists(input, error) &&
                   fs::is_regular_file(input.string().substr(0, colon), error)
               ? Path(input.string().substr(0, colon))
               : input;
}

std::vector<Path> filesOf(const Path& input) {
    const Path file = fileOf(input);
    std::error_code error;
    std::vector<Path> files;
    try {
        if (fs::is_directory(file, error)) {
            files = imageFilesIn(file);
            files.push_back(tiltFileOf(file));
        } else if (fs::is_regular_file(file, error)) {
            files = companionsOf(file);
        }
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): its reader says what is wrong with it
    }
    files.insert(files.begin(), file);
    std::erase_if(files, [&](const Path& own) { return !fs::is_regular_file(own, error); });
    return files;
}

std::string stampOf(const Path& input) {
    if (isAddress(input)) {
        forgetReplies();
    }
    std::string stamp;
    for (const auto& file : filesOf(input)) {
        // A program may put the time of the last write back, but not that of the last change.
        struct stat facts{};
        stat(file.c_str(), &facts);
        stamp += '\n' + file.lexically_relative(fileOf(input)).string();
        for (const std::int64_t number : {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                                          facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec}) {
            stamp += ' ' + std::to_string(number);
        }
    }
    return stamp;
}

void requireNoInput(const Path& output, std::span<const Path> inputs) {
    std::error_code error;
    const bool isStore = isZarrFolder(output);
    if (!isStore && !fs::is_regular_file(output, error)) {
        return;
    }
    const auto isReplaced = [&](const Path& file) {
        return isStore ? *fs::weakly_canonical(file).lexically_relative(fs::canonical(output)).begin() != ".."
                       : fs::equivalent(file, output, error);
    };
    for (const auto& input : inputs) {
        if (std::ranges::any_of(filesOf(input), isReplaced)) {
            throw InputError(output, (input == output ? "is an input" : "belongs to the input " + input.string()) +
                                         ", and no output may replace that. Give the output another name.");
        }
    }
}

} // namespace voxloom::io
