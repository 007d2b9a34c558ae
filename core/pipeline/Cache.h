#pragma once

#include "core/base/NonCopyable.h"
#include "core/base/Progress.h"
#include "core/data/Volume.h"
#include "core/pipeline/Source.h"

#include <set>

namespace voxloom {

struct Frame;

[[nodiscard]] inline std::size_t footprint(const Volume& volume) {
    return volume.bytes.size();
}

/// One user's hold on the results of stages, each under a key that names all that it depends on. Several may share a
/// store, so that a model is fitted once for all its bundles. One thread at a time uses it.
class Cache : public NonCopyable {
public:
    /// With a store of its own, which keeps everything.
    explicit Cache(Progress progress);
    /// The store keeps so many bytes of the values that nobody holds.
    Cache(Progress progress, std::size_t spareBytes);
    Cache(Progress progress, const Cache& sharer);
    ~Cache() override;

    /// The value that `make(progress)` returns, or the exception that it throws. The key is `stage`, under which its
    /// time is counted, with `inputs`. `make` runs on the store's thread, and must own what it uses: if this cache's
    /// progress throws, it goes on for a moment in case the value is asked for again.
    template <class Make>
    auto get(const std::string& stage, const std::string& inputs, Make make) {
        using T = std::invoke_result_t<Make, const Progress&>;
        return std::static_pointer_cast<const T>(
            find(stage, inputs, [make = std::move(make)](const Progress& progress) {
                auto value = std::make_shared<const T>(make(progress));
                return Made{value, footprint(*value)};
            }));
    }
    /// Stopped runs keep their values for the next. This lets go of those for which a later run, since the last call,
    /// got a new value of the same stage instead.
    void releaseReplaced();
    /// At the end of a whole run, lets go of the values that it did not ask for.
    void releaseUnused();

    /// Names an input in the state that its files had when the store first met it, or since `refresh`.
    [[nodiscard]] std::string keyOf(const Path& input);
    /// The same with the parameters up to a stage, and the inputs that those name.
    [[nodiscard]] std::string keyOf(const Source& source, Stage last);
    /// Any thread may call it.
    void refresh(const Path& input);

    /// Layers' results, which are read as if they were files, by the references to those layers.
    std::map<std::string, std::shared_ptr<const Frame>> provided;

    /// Of the whole store.
    [[nodiscard]] std::map<std::string, double> secondsByStage() const;

private:
    struct Made {
        std::shared_ptr<const void> value;
        std::size_t bytes = 0;
    };
    using Maker = std::function<Made(const Progress&)>;
    struct Entry;
    struct Store;

    std::shared_ptr<const void> find(const std::string& stage, const std::string& inputs, const Maker& make);

    Progress progress_;
    std::shared_ptr<Store> store_;
    /// What this run has asked for, the runs that were stopped before it, and the last whole one.
    std::set<std::shared_ptr<Entry>> held_;
    std::set<std::shared_ptr<Entry>> heldByStopped_;
    std::set<std::shared_ptr<Entry>> heldByWhole_;
};

/// A part of a key, for what depends on where an image lies.
[[nodiscard]] std::string placementKey(const Grid& grid);

} // namespace voxloom
