#include "app/Command.h"
#include "core/base/Version.h"
#include "cuda/Cuda.h"
#include "render/gl/OffscreenContext.h"
#include "ui/Launch.h"

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <thread>

namespace voxloom::app {
namespace {

void describePath(const std::string& title, const std::function<render::PathChoice()>& probe) {
    // Qt ends the process if it cannot reach a display, and so can a faulty driver: each is tried in a child.
    std::cout.flush();
    const pid_t child = fork();
    if (child == 0) {
        try {
            const auto choice = probe();
            std::cout << title << " GL renderer: " << choice.glRenderer << ", OpenGL " << choice.glVersion << '\n'
                      << title << " path: " << choice.name() << ", because " << choice.reason << '\n';
        } catch (const std::exception& error) {
            std::cout << title << " GL renderer: none. " << error.what() << '\n';
        }
        std::cout.flush();
        _exit(0);
    }
    if (int status = 0; child < 0 || waitpid(child, &status, 0) != child || status != 0) {
        std::cout << title << " GL renderer: none, as the display or its driver could not be started\n";
    }
}

class DoctorCommand : public Command {
public:
    DoctorCommand()
        : Command("doctor", "Report the GPU, the driver, the OpenGL renderer, and the compute path in use and why.") {}

    void run() override {
        std::cout << "Voxloom " << version << '\n';
        if (hasDisplay()) {
            describePath("Window", ui::probeDisplay);
        } else {
            std::cout << "Window: there is no display\n";
        }
        describePath("Off-screen", [] {
            const render::OffscreenContext context;
            return render::Viewer(render::OffscreenContext::loader(), render::ComputePath::Interop).path();
        });
        // CUDA does not survive a fork, so this process starts it last.
        const auto& status = cuda::status();
        std::cout << "GPU: " << (status.gpu.empty() ? "none" : status.gpu)
                  << "\nDriver: " << (status.driver.empty() ? "none" : status.driver)
                  << "\nCommand-line path: " << (status.usable() ? "CUDA" : "CPU, because " + status.obstacle)
                  << "\nCPU threads: " << std::thread::hardware_concurrency() << '\n';
    }
};

} // namespace

std::unique_ptr<Command> doctorCommand() {
    return std::make_unique<DoctorCommand>();
}

} // namespace voxloom::app
