#include "core/io/dicom/Dcm2niix.h"

#include "core/base/Text.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace voxloom::io {
namespace {

namespace fs = std::filesystem;

/// It waits for the program, or stops it once the progress throws.
void runDcm2niix(const Path& name, std::vector<std::string> words, const Path& log, const Progress& progress) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t process = 0;
    std::error_code error;
    const Path bundled = fs::read_symlink("/proc/self/exe", error).parent_path() / "../lib/voxloom/dcm2niix";
    const bool started =
        std::ranges::any_of(std::array{bundled.c_str(), VOXLOOM_DCM2NIIX, "dcm2niix"}, [&](const char* program) {
            return posix_spawnp(&process, program, &actions, nullptr, arguments.data(), environ) == 0;
        });
    posix_spawn_file_actions_destroy(&actions);
    if (!started) {
        throw InputError(name, "needs the program dcm2niix, which is not on the PATH.");
    }
    try {
        while (waitpid(process, nullptr, WNOHANG) == 0) {
            progress("Converting DICOM", 0);
            usleep(2000);
        }
    } catch (...) {
        kill(process, SIGKILL);
        waitpid(process, nullptr, 0);
        throw;
    }
}

} // namespace

VolumeFile readWithDcm2niix(const Path& name, const std::vector<Path>& files, const Progress& progress) {
    const TemporaryPath work(fs::temp_directory_path() / "dicom", fs::file_type::directory);
    const Path input = work.path() / "in";
    fs::create_directory(input);
    for (std::size_t number = 0; number < files.size(); ++number) {
        fs::create_symlink(fs::absolute(files[number]), input / (std::to_string(number) + ".dcm"));
    }
    // Without the user's defaults, a sidecar or compression, and with DICOM's own scale for Philips.
    runDcm2niix(
        name,
        {"dcm2niix", "-g", "i", "-b", "n", "-z", "n", "-p", "n", "-x", "i", "-f", "image", "-o", work.path(), input},
        work.path() / "log", progress);
    // Philips adds a derived volume to a diffusion series, and the file without it is the one that has gradients.
    const auto tableOf = [](Path file) { return file.replace_extension(".bval"); };
    auto made = filesIn(work.path());
    std::erase_if(made, [](const Path& file) { return file.extension() != ".nii"; });
    if (made.empty()) {
        throw InputError(name, "could not be converted by dcm2niix, which says: " +
                                   split("nothing\n" + InputFile(work.path() / "log").readStart(), "\n").back());
    }
    const Path image = std::ranges::max(
        made, {}, [&](const Path& file) { return std::pair(fs::exists(tableOf(file)), fs::file_size(file)); });
    VolumeFile result = readNifti(image, {}, progress);
    if (fs::exists(tableOf(image)) && result.volume.frames > 1) {
        result.gradients = readGradients(findGradientFiles(image, {}), image, result.volume.grid, result.volume.frames);
    }
    if (std::ranges::count_if(made, [](const Path& file) { return !file.stem().string().ends_with("_ADC"); }) > 1) {
        result.notes.push_back(
            {name.string() + " has a series that dcm2niix divides into several images, and the largest is read.",
             true});
    }
    return result;
}

} // namespace voxloom::io
