#pragma once

#include "core/classify/Model.h"
#include "core/pipeline/Job.h"

namespace voxloom::classify {

/// Keeps the smoothed copies of an image's channels and a model for them, and remakes only what a recipe changes. It
/// works on a task's thread, in memory of its own.
class Classifier {
public:
    explicit Classifier(const Backend& backend);

    /// For the job's input and a recipe of classifyParameters(), whose diameter it completes.
    void update(Job& job, Parameters& recipe);
    /// Null while the strokes have fewer than two classes. It is another whenever the probabilities may be.
    [[nodiscard]] const std::shared_ptr<const Model>& model() const { return model_; }
    /// How many voxels the strokes have of each class's number.
    [[nodiscard]] const std::map<int, std::size_t>& taught() const { return taught_; }

    /// What a recipe's result is made of. There must be a model.
    [[nodiscard]] Reading readingFor(const Parameters& recipe) const;
    /// Into an array of the block's voxels, in the device's memory.
    void predict(const Block& block, const Reading& reading, float* output, const Progress& progress);

private:
    void prepareFeatures(Job& job, double diameter);
    void addChannel(std::shared_ptr<Image> image, const Grid& grid, const Progress& progress);
    [[nodiscard]] const float* describe(const Items& items);
    void train(Job& job, const Parameters& recipe);
    void take(std::shared_ptr<const Model> model);

    Backend backend_;
    std::shared_ptr<const Frame> input_;
    double estimate_ = 0;
    /// That of the features; zero while there are none.
    double diameter_ = 0;
    std::vector<DeviceArray<float>> volumes_;
    std::vector<ScaleSpace> channels_;
    DeviceArray<float> features_;

    /// Names the strokes that the model was trained on.
    std::optional<std::pair<std::string, Parameters>> trainedOn_;
    std::map<int, std::size_t> taught_;
    std::shared_ptr<const Model> model_;
    DeviceArray<Node> nodes_;
    DeviceArray<std::uint32_t> roots_;
};

/// The name that a recipe gives to a class's number.
[[nodiscard]] std::string nameOfClass(const Parameters& recipe, int number);

} // namespace voxloom::classify
