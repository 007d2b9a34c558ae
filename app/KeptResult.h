#pragma once

#include "app/Batch.h"
#include "app/Command.h"

namespace voxloom::app {

/// The name by which an Export has an option's value.
[[nodiscard]] std::string keyOf(const CommandOption& option);

/// A layer's result that stays in memory, and gives its files and its data when they are asked for. One thread at a
/// time uses it.
class KeptResult : public NonCopyable {
public:
    struct Request {
        Scene scene;
        LayerId layer = 0;
        const CommandForm* form = nullptr;
        /// With no files.
        Export settings;
        BlockOptions blocks;
        /// No file may replace them.
        std::vector<Path> inputs;
    };
    /// Computes it. The command's `say` and `progress` are kept, for later work.
    KeptResult(Request request, const Backend& backend, const Command& command,
               const std::function<void(const Note&)>& tell, std::unique_ptr<Cache> cache = nullptr);

    /// By the keys of the form's options: those that name files, and any that describe them.
    void write(const std::map<std::string, std::string>& options, bool force);
    [[nodiscard]] HostData fetch();
    [[nodiscard]] std::optional<DeviceVolume> fetchOnDevice();

    [[nodiscard]] const Layer& layer() const { return request_.scene.at(request_.layer); }
    [[nodiscard]] const Evaluation& evaluation() const { return batch_.evaluator().evaluation(request_.layer); }
    [[nodiscard]] const Batch& batch() const { return batch_; }
    [[nodiscard]] Device& device() const { return *batch_.evaluator().backend().device; }

private:
    Request request_;
    Say say_;
    Batch batch_;
};

} // namespace voxloom::app
