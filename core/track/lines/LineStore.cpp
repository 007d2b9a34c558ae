#include "core/track/lines/LineStore.h"

#include "core/base/Error.h"

#include <atomic>

namespace voxloom::track {

LineStore::LineStore(Backend backend, const BufferMaker& make)
    : backend_(std::move(backend)), points_(make()), offsets_(make()), seeds_(make()), lengths_(make()),
      commands_(make()) {}

LineStore::LineStore(const Backend& backend) : LineStore(backend, [&] { return backend.device->makeBuffer(); }) {}

void LineStore::clear() {
    count_ = 0;
    pointCount_ = 0;
    unselect();
}

void LineStore::unselect() {
    examined_ = 0;
    selected_ = {};
}

LinesView LineStore::view(Access& access) const {
    return {access.to<glm::vec3>(*points_), access.to<std::uint64_t>(*offsets_), count_};
}

void LineStore::reserve(std::uint64_t lines, std::uint64_t points) {
    // A DrawCommand counts two vertices for each point in 31 bits.
    if (points >= std::uint64_t{1} << 30U) {
        throw InputError("There are more than a billion points, which is too many to hold at once. Use fewer lines, or "
                         "voxloom track.");
    }
    points_->reserve((points + 1) * sizeof(glm::vec3), pointCount_ * sizeof(glm::vec3));
    offsets_->reserve((lines + 1) * sizeof(std::uint64_t), count_ * sizeof(std::uint64_t));
    seeds_->reserve(lines * sizeof(std::uint32_t), count_ * sizeof(std::uint32_t));
}

void LineStore::grow(std::uint64_t lines, std::uint64_t points, const std::function<void(const LinesView&)>& write) {
    if (lines == 0) {
        return;
    }
    reserve(count_ + lines, pointCount_ + points);
    Access access;
    LinesView target = view(access);
    target.seeds = access.to<std::uint32_t>(*seeds_);
    write(target);
    seeds_->wrote(count_ * sizeof(std::uint32_t), lines * sizeof(std::uint32_t));
    points_->wrote(pointCount_ * sizeof(glm::vec3), points * sizeof(glm::vec3));
    offsets_->wrote(count_ * sizeof(std::uint64_t), (lines + 1) * sizeof(std::uint64_t));
    count_ += lines;
    pointCount_ += points;
}

void LineStore::assign(const Streamlines& lines) {
    clear();
    extend(lines, lines.points.size());
}

void LineStore::extend(const Streamlines& lines, std::uint64_t points) {
    reserve(lines.count(), lines.points.size());
    const auto offsets = std::span(lines.offsets).subspan(count_);
    const auto added = std::min<std::uint64_t>(
        std::ranges::upper_bound(offsets, pointCount_ + points) - offsets.begin(), offsets.size() - 1);
    const std::uint64_t addedPoints = offsets[added] - pointCount_;
    grow(added, addedPoints, [&](const LinesView& target) {
        Device& device = *backend_.device;
        device.upload(target.points + pointCount_, lines.points.data() + pointCount_, addedPoints * sizeof(glm::vec3));
        device.upload(target.offsets + count_, offsets.data(), (added + 1) * sizeof(std::uint64_t));
        const std::vector<std::uint32_t> firsts(added);
        device.upload(target.seeds + count_, firsts.data(), added * sizeof(std::uint32_t));
    });
}

void LineStore::append(Batch& batch, const Tally& tally) {
    grow(tally.kept(), tally.points, [&](const LinesView& target) { batch.pack(target, pointCount_); });
}

void LineStore::select(const Selection& selection, const Narrowing& narrowing) {
    if (!hasUnselected()) {
        return;
    }
    lengths_->reserve(count_ * sizeof(float), examined_ * sizeof(float));
    commands_->reserve(count_ * sizeof(DrawCommand), selected_.lines * sizeof(DrawCommand));
    Access access;
    const auto added =
        backend_.track->select(view(access), examined_, selection, narrowing, access.to<float>(*lengths_),
                               access.to<DrawCommand>(*commands_) + selected_.lines);
    lengths_->wrote(examined_ * sizeof(float), (count_ - examined_) * sizeof(float));
    commands_->wrote(selected_.lines * sizeof(DrawCommand), added.lines * sizeof(DrawCommand));
    examined_ = count_;
    selected_ = {selected_.lines + added.lines, selected_.points + added.points};
}

void LineStore::download(Streamlines& lines) const {
    download(lines, [&](Buffer& buffer, void* host, std::size_t bytes) {
        Access access;
        backend_.device->download(host, access.to<std::byte>(buffer), bytes);
    });
}

void LineStore::download(Streamlines& lines,
                         const std::function<void(Buffer&, void* host, std::size_t bytes)>& copy) const {
    lines.points.resize(pointCount_);
    lines.offsets.assign(count_ + 1, 0);
    if (count_ > 0) {
        copy(*points_, lines.points.data(), pointCount_ * sizeof(glm::vec3));
        copy(*offsets_, lines.offsets.data(), lines.offsets.size() * sizeof(std::uint64_t));
    }
}

std::vector<std::uint64_t> LineStore::selectedLines() const {
    std::vector<DrawCommand> commands(selected_.lines);
    if (!commands.empty()) {
        Access access;
        backend_.device->download(commands.data(), access.to<DrawCommand>(*commands_),
                                  commands.size() * sizeof(DrawCommand));
    }
    std::vector<std::uint64_t> lines(commands.size());
    std::ranges::transform(commands, lines.begin(), &DrawCommand::line);
    return lines;
}

} // namespace voxloom::track
