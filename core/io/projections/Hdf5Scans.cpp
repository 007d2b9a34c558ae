// Data Exchange (De Carlo et al., J. Synchrotron Rad. 2014) and NeXus's NXtomo.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/hdf5/Hdf5File.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/ProjectionFile.h"

#include <cmath>
#include <numbers>
#include <set>

namespace voxloom::io {
namespace {

using Names = std::initializer_list<const char*>;

class Hdf5Stack : public Stack {
public:
    /// Takes the dataset, which keeps its file open.
    Hdf5Stack(Path path, std::string name, hid_t dataset)
        : path_(std::move(path)), name_(std::move(name)), dataset_(std::in_place, dataset) {
        auto sizes = sizesOf(dataset);
        if (sizes.size() < 2 || sizes.size() > 3 || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > 1e6) {
            throw InputError(path_, "has the shape " + numbersText({sizes.rbegin(), sizes.rend()}) + " at " + name_ +
                                        ", where frames of rows and columns are needed.");
        }
        requireStored(path_, dataset);
        const Handle stored(H5Dget_type(dataset));
        if (H5Tget_class(stored.id) == H5T_INTEGER) {
            const bool isSigned = H5Tget_sign(stored.id) == H5T_SGN_2;
            type =
                dataTypeNamed((isSigned ? "int" : "uint") + std::to_string(8 * H5Tget_size(stored.id))).value_or(type);
        }
        rank_ = sizes.size();
        sizes.resize(3, 1);
        grid.shape = {sizes[0], sizes[1], sizes[2]};
    }
    ~Hdf5Stack() override {
        const auto lock = lockHdf5();
        dataset_.reset();
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        const auto lock = lockHdf5();
        const auto fromZ = [](glm::vec<3, hsize_t> sizes) { return std::array{sizes.z, sizes.y, sizes.x}; };
        const auto first = fromZ({0, rows.first, pages.first});
        const auto counts = fromZ({grid.shape.x, rows.count, pages.count});
        const Handle space(H5Dget_space(dataset_->id));
        H5Sselect_hyperslab(space.id, H5S_SELECT_SET, &first.at(3 - rank_), nullptr, &counts.at(3 - rank_), nullptr);
        const Handle memory(H5Screate_simple(static_cast<int>(rank_), &counts.at(3 - rank_), nullptr));
        if (!readElements(dataset_->id, H5T_NATIVE_FLOAT, memory.id, space.id, values.data())) {
            throw InputError(path_,
                             "is damaged, or its dataset " + name_ + " is compressed by a filter that Voxloom lacks.");
        }
    }

private:
    Path path_;
    std::string name_;
    std::optional<Handle> dataset_;
    std::size_t rank_ = 3;
};

struct Quantity {
    std::vector<double> values;
    std::string unit;
};

class ScanReader {
public:
    explicit ScanReader(const Path& path) : path_(path), file_(openHdf5(path)) {}

    [[nodiscard]] bool has(const std::string& name) const { return H5Lexists(file_.id, name.c_str(), H5P_DEFAULT) > 0; }
    [[nodiscard]] bool isDataExchange() const {
        return has("/exchange/data") && (has("/exchange/theta") || has("/exchange/data_white"));
    }

    /// The groups of the NXtomo entries, each with a slash after it.
    [[nodiscard]] std::vector<std::string> nxTomoEntries() const {
        std::vector<std::string> entries;
        for (const auto& name : linksIn(file_.id)) {
            if (std::ranges::count(name, '/') <= 2 && has(name + "/instrument/detector/data") &&
                (has(name + "/sample/rotation_angle") || has(name + "/data/rotation_angle"))) {
                entries.push_back(name + "/");
            }
        }
        return entries;
    }

    [[nodiscard]] ProjectionFile dataExchange() const {
        const auto pagesAt = [&](const std::string& name) {
            const Handle data(H5Dopen2(file_.id, name.c_str(), H5P_DEFAULT));
            const bool absent = name != "/exchange/data" &&
                                (!has(name) || H5Sget_simple_extent_npoints(Handle(H5Dget_space(data.id)).id) == 0);
            return absent ? Pages{}
                          : Pages::allOf(stackAt(name), textAttribute(data.id, "axes").starts_with("y:theta"));
        };
        ProjectionFile scan{pagesAt("/exchange/data"), pagesAt("/exchange/data_white"), pagesAt("/exchange/data_dark")};
        takeAngles(scan, quantity("/exchange/", {"theta"}));
        const std::string root = "/measurement/instrument/";
        takeSetUp(scan,
                  quantity(root, {"detection_system/objective/resolution", "objective/resolution",
                                  "detector/actual_pixel_size_x", "detector/x_actual_pixel_size",
                                  "detector/pixel_size_x", "detector/x_pixel_size"}),
                  quantity(root, {"monochromator/energy"}),
                  quantity(root, {"sample/detector_distance", "detector/distance",
                                  "camera_motor_stack/setup/camera_distance", "detector_motor_stack/setup/z"}));
        return scan;
    }

    /// What NXtomo's names do not lead to is looked for by its shape.
    [[nodiscard]] ProjectionFile nxTomo(const std::string& entry, const ScanPlaces& places) const {
        ProjectionFile scan;
        const auto stack =
            stackAt(places.frames.empty() ? framesOf(entry, scan.notes) : existing(places.frames, "frames-at"));
        const auto frames = static_cast<std::size_t>(stack->grid.shape.z);
        auto keys =
            listOf(entry, places.keys,
                   {"keys-at",
                    {"instrument/detector/image_key_control", "instrument/detector/image_key", "data/image_key"},
                    {"key"},
                    {frames}},
                   scan.notes)
                .values;
        if (keys.empty()) {
            keys.resize(frames);
            scan.flats = fieldOf(entry, {"flat", "white"}, *stack);
            scan.darks = fieldOf(entry, {"dark"}, *stack);
        }
        const auto angles = listOf(entry, places.angles,
                                   {"angles-at",
                                    {"sample/rotation_angle", "data/rotation_angle"},
                                    {"theta", "angle", "rot"},
                                    {frames, std::max<std::size_t>(std::ranges::count(keys, 0), 1)}},
                                   scan.notes);
        if (keys.size() != frames) {
            throw InputError(path_, "has " + countText(frames) + " frames, but " + countText(keys.size()) +
                                        " values of image_key.");
        }
        const std::array kinds{&scan.projections, &scan.flats, &scan.darks};
        std::vector<double> kept;
        for (std::size_t frame = 0; frame < frames; ++frame) {
            // Other keys mark frames that are invalid, or only for alignment.
            if (keys[frame] >= 0 && keys[frame] <= 2) {
                Pages& pages = *kinds.at(static_cast<std::size_t>(keys[frame]));
                pages.stack = stack;
                pages.numbers.push_back(static_cast<int>(frame));
            }
            if (keys[frame] == 0 && angles.values.size() == frames) {
                kept.push_back(angles.values[frame]);
            }
        }
        if (!scan.projections.stack) {
            throw InputError(path_, "has no projections: no frame has the image_key 0.");
        }
        takeAngles(scan, {kept.empty() ? angles.values : kept, angles.unit});
        takeSetUp(scan, quantity(entry, {"sample/x_pixel_size", "instrument/detector/x_pixel_size"}),
                  quantity(entry, {"instrument/beam/incident_energy", "beam/incident_energy",
                                   "instrument/monochromator/energy"}),
                  quantity(entry, {"sample/propagation_distance", "instrument/detector/distance"}));
        const auto width = quantity(entry, {"instrument/detector/x_pixel_size"});
        const auto height = quantity(entry, {"instrument/detector/y_pixel_size"});
        if (!width.values.empty() && !height.values.empty() && width.unit == height.unit) {
            const double aspect = height.values.front() / width.values.front();
            scan.pixelAspect = aspect > 1e-3 && aspect < 1e3 ? aspect : 1;
        }
        const glm::bvec2 isFlipped = flipsOf(entry + "instrument/detector/");
        for (Pages* pages : kinds) {
            pages->isFlipped = isFlipped;
        }
        if (isFlipped.x || isFlipped.y) {
            scan.notes.push_back({std::string("The detector's ") +
                                  (isFlipped.x ? (isFlipped.y ? "columns and rows" : "columns") : "rows") +
                                  " are stored from the other end, and are turned back."});
        }
        return scan;
    }

    [[nodiscard]] std::string existing(const std::string& name, const std::string& option) const {
        return has(name) ? name : throw InputError(path_, "has nothing at " + name + ", which --" + option + " names.");
    }

private:
    /// One name for each dataset of so many dimensions in the top group that an entry is in.
    [[nodiscard]] std::map<std::string, std::vector<double>> datasetsNear(const std::string& entry,
                                                                          std::size_t rank) const {
        std::map<std::string, std::vector<double>> found;
        std::set<std::string> objects;
        for (const auto& name : linksIn(file_.id)) {
            const Handle data(name.starts_with(entry.substr(0, entry.find('/', 1) + 1))
                                  ? H5Dopen2(file_.id, name.c_str(), H5P_DEFAULT)
                                  : -1);
            if (H5O_info2_t info{};
                data.id >= 0 && sizesOf(data.id).size() == rank && H5Oget_info3(data.id, &info, H5O_INFO_BASIC) >= 0 &&
                objects.emplace(reinterpret_cast<const char*>(&info.token), sizeof(info.token)).second) {
                found[name] = sizesOf(data.id);
            }
        }
        return found;
    }

    static bool mentions(const std::string& name, Names words) {
        return std::ranges::any_of(words, [&](const char* word) {
            return lowerCase(name.substr(name.rfind('/'))).find(word) != std::string::npos;
        });
    }

    [[nodiscard]] std::string onlyOneOf(const std::vector<std::string>& names, const std::string& option,
                                        std::vector<Note>& notes) const {
        if (names.size() > 1) {
            throw Question(path_,
                           "has more than one dataset that would do: " + join(names, ", ") + ". Set --" + option + ".",
                           option, names);
        }
        notes.insert(notes.end(), names.size(), {"--" + option + " is taken to be " + join(names, "") + "."});
        return join(names, "");
    }

    [[nodiscard]] std::string framesOf(const std::string& entry, std::vector<Note>& notes) const {
        std::string usual = entry + "instrument/detector/data";
        if (Handle(H5Dopen2(file_.id, usual.c_str(), H5P_DEFAULT)).id >= 0) {
            return usual;
        }
        const auto angles =
            static_cast<double>(quantity(entry, {"sample/rotation_angle", "data/rotation_angle"}).values.size());
        std::vector<std::string> names;
        for (const auto& [name, sizes] : datasetsNear(entry, 3)) {
            names.insert(names.end(),
                         (angles == 0 || sizes[2] == angles) && !mentions(name, {"flat", "white", "dark"}) ? 1 : 0,
                         name);
        }
        if (names.empty() && !has(usual)) {
            throw InputError(path_, "is not a scan: it has neither /exchange/data nor any other stack of frames.");
        }
        return names.empty() ? usual : onlyOneOf(names, "frames-at", notes);
    }

    /// Where a list is usually, or else what its name mentions and how long it may be.
    struct Sought {
        std::string option;
        Names usual;
        Names words;
        std::set<std::size_t> lengths;
    };
    [[nodiscard]] Quantity listOf(const std::string& entry, const std::string& given, const Sought& sought,
                                  std::vector<Note>& notes) const {
        Quantity found =
            given.empty() ? quantity(entry, sought.usual) : quantity("", {existing(given, sought.option).c_str()});
        if (!given.empty() || !found.values.empty()) {
            return found;
        }
        std::vector<std::string> names;
        for (const auto& [name, sizes] : datasetsNear(entry, 1)) {
            // A motor that stood still, or a copy, is no other choice.
            if (auto own = mentions(name, sought.words) ? quantity("", {name.c_str()}) : Quantity();
                sought.lengths.contains(own.values.size()) && own.values != found.values &&
                std::ranges::count(own.values, own.values.front()) < std::ssize(own.values)) {
                found = std::move(own);
                names.push_back(name);
            }
        }
        std::ignore = onlyOneOf(names, sought.option, notes);
        return found;
    }

    /// Flats or darks in a dataset of their own.
    [[nodiscard]] Pages fieldOf(const std::string& entry, Names words, const Stack& frames) const {
        for (const auto& [name, sizes] : datasetsNear(entry, 3)) {
            if (mentions(name, words) && sizes[0] == frames.grid.shape.x && sizes[1] == frames.grid.shape.y &&
                sizes[2] > 0) {
                return Pages::allOf(stackAt(name));
            }
        }
        return {};
    }

    /// As ESRF's nxtomo records them: by half turns about McStas axes, of which y is up and z along the beam, or by
    /// flags.
    [[nodiscard]] glm::bvec2 flipsOf(const std::string& detector) const {
        const auto isSet = [&](const char* name) {
            const Handle data(H5Dopen2(file_.id, (detector + name).c_str(), H5P_DEFAULT));
            // NumPy's booleans are an enumeration, which is read only as its own type.
            const Handle type(H5Dget_type(data.id));
            std::uint64_t value = 0;
            return H5Sget_simple_extent_npoints(Handle(H5Dget_space(data.id)).id) == 1 &&
                   H5Tget_class(type.id) != H5T_STRING && H5Tget_size(type.id) <= sizeof(value) &&
                   readElements(data.id, type.id, H5S_ALL, H5S_ALL, &value) && value != 0;
        };
        const Handle group(H5Gopen2(file_.id, (detector + "transformations").c_str(), H5P_DEFAULT));
        glm::bvec2 turned(false);
        for (const auto& name : linksIn(group.id)) {
            const Handle data(H5Dopen2(group.id, name.substr(1).c_str(), H5P_DEFAULT));
            const Handle attribute(H5Aopen(data.id, "vector", H5P_DEFAULT));
            const auto [angles, unit] = quantity(detector + "transformations", {name.c_str()});
            glm::dvec3 axis(0);
            if (textAttribute(data.id, "transformation_type") != "rotation" || angles.empty() ||
                H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id)).id) != 3 ||
                H5Aread(attribute.id, H5T_NATIVE_DOUBLE, &axis) < 0) {
                continue;
            }
            if (std::cos(angles.front() * (lowerCase(unit).starts_with("rad") ? 1 : std::numbers::pi / 180)) < -0.99) {
                // A half turn reverses the directions that lie across its axis.
                turned = {turned.x != (std::abs(axis.x) < 0.5), turned.y != (std::abs(axis.y) < 0.5)};
            }
        }
        return {turned.x || isSet("x_flipped"), turned.y || isSet("y_flipped")};
    }

    [[nodiscard]] std::shared_ptr<const Stack> stackAt(const std::string& name) const {
        std::string linked;
        const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
        const auto note = [](const char* /*parent*/, const char* /*group*/, const char* child, const char* /*object*/,
                             unsigned* /*flags*/, hid_t list, void* found) -> herr_t {
            *static_cast<std::string*>(found) = child;
            return H5Pset_file_locking(list, false, true);
        };
        H5Pset_elink_cb(access.id, note, &linked);
        const hid_t dataset = H5Dopen2(file_.id, name.c_str(), access.id);
        if (dataset < 0) {
            throw linked.empty() ? InputError(path_, "is damaged: " + name + " cannot be opened.") : missing(linked);
        }
        auto stack = std::make_shared<Hdf5Stack>(path_, name, dataset);
        requireSources(dataset);
        return stack;
    }

    [[nodiscard]] InputError missing(const std::string& file) const {
        return {path_, "keeps its frames in " + file + ", which is missing or cannot be read. Put " +
                           Path(file).filename().string() + " beside it."};
    }

    /// A virtual dataset would read as zeros where its files are missing.
    void requireSources(hid_t dataset) const {
        for (const auto& file : virtualSourcesOf(dataset)) {
            const auto exists = [](const Path& any) {
                std::error_code error;
                return std::filesystem::exists(any, error);
            };
            if (file.string().find('%') == std::string::npos && !exists(path_.parent_path() / file) &&
                !exists(path_.parent_path() / file.filename())) {
                throw missing(file);
            }
        }
    }

    /// The first of the datasets that holds numbers.
    [[nodiscard]] Quantity quantity(const std::string& group, Names names) const {
        for (const auto* name : names) {
            const Handle data(H5Dopen2(file_.id, (group + name).c_str(), H5P_DEFAULT));
            const auto count = H5Sget_simple_extent_npoints(Handle(H5Dget_space(data.id)).id);
            std::vector<double> values(count > 0 && count <= 10'000'000 ? count : 0);
            if (!values.empty() && readElements(data.id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, values.data())) {
                const auto unit = textAttribute(data.id, "units");
                return {values, unit.empty() ? textAttribute(data.id, "unit") : unit};
            }
        }
        return {};
    }

    static void takeAngles(ProjectionFile& scan, Quantity angles) {
        scan.angles = std::move(angles.values);
        const auto unit = lowerCase(angles.unit);
        scan.angleUnit = unit.starts_with("deg") ? "degrees" : (unit.starts_with("rad") ? "radians" : "");
    }

    /// With no unit given, a pixel below a thousandth is in metres. A distance may be in metres or in millimetres, and
    /// so
    /// stays unknown, unless it is more than any beamline has in metres.
    static void takeSetUp(ProjectionFile& scan, const Quantity& pixel, const Quantity& energy,
                          const Quantity& distance) {
        const auto first = [](const Quantity& any) {
            return !any.values.empty() && any.values.front() > 0 && any.values.front() < 1e12 ? any.values.front() : 0;
        };
        scan.pixelSize =
            first(pixel) * (metresIn(lengthUnitNamed(pixel.unit)).value_or(first(pixel) < 1e-3 ? 1 : 1e-6) / 1e-6);
        if (scan.pixelSize > 0 && lengthUnitNamed(pixel.unit).empty()) {
            scan.notes.push_back(
                {"The pixel size has no unit, and is taken as " + numberText(scan.pixelSize, 5) + " µm."});
        }
        scan.distanceMm = first(distance) *
                          (metresIn(lengthUnitNamed(distance.unit)).value_or(first(distance) > 20 ? 1e-3 : 0) / 1e-3);
        const auto unit = lowerCase(energy.unit);
        scan.energyKev =
            first(energy) *
            (unit == "j" ? 6.241509074e15 : (unit == "ev" || (unit.empty() && first(energy) > 1000) ? 1e-3 : 1));
    }

    std::unique_lock<std::recursive_mutex> lock_ = lockHdf5();
    Path path_;
    Handle file_;
};

} // namespace

bool isHdf5Scan(const Path& path) {
    try {
        const ScanReader reader(path);
        return reader.isDataExchange() || !reader.nxTomoEntries().empty();
    } catch (const InputError&) {
        return false;
    }
}

ProjectionFile openHdf5Scan(const Path& path, const ScanPlaces& places) {
    const ScanReader reader(path);
    if (reader.has("/exchange/data") && (places.entry + places.frames + places.keys + places.angles).empty()) {
        return reader.dataExchange();
    }
    auto entries = reader.nxTomoEntries();
    if (!places.entry.empty()) {
        entries = {reader.existing("/" + join(split(places.entry, "/"), "/"), "entry") + "/"};
    }
    auto scan = reader.nxTomo(entries.empty() ? "/" : entries.front(), places);
    if (entries.size() > 1) {
        scan.notes.push_back({path.string() + " has the entries " + join(entries, ", ") +
                                  ", and the first is read. --entry chooses another.",
                              true,
                              "entry",
                              {entries.begin() + 1, entries.end()}});
    }
    return scan;
}

} // namespace voxloom::io
