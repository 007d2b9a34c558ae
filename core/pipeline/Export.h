#pragma once

#include "core/base/Shard.h"
#include "core/io/mesh/MeshFile.h"
#include "core/pipeline/Result.h"

namespace voxloom {

enum class DataKind : std::uint8_t { None, Image, Labels, Streamlines, Network, DiffusionModel, AtomicModel, Roi };

using SurfaceMaker = std::vector<io::Mesh> (*)(const Segmentation&, std::vector<std::uint32_t> regions,
                                               const Progress&);

/// The files that are wanted of one layer, by a command, by `run` or in the window; and what there is to tell of them.
struct Export {
    /// By the command's option, such as "output" or "table".
    std::map<std::string, Path> files;
    /// The command's other options. A flag that is given has one text.
    std::map<std::string, std::vector<std::string>> options;
    /// The values of CommandForm's own tables.
    Parameters before;
    Parameters after;
    Shard shard;
    io::Provenance provenance;
    /// For the tables of lines: the bundle's name, the maps, and the grid if not the lines' own.
    std::string name;
    std::vector<NamedMap> maps;
    std::optional<Grid> grid;
    /// The regions that surfaces and a masked map are of, by their places in the table; or nothing for "only" or all.
    std::vector<std::uint32_t> regions;
    SurfaceMaker makeSurfaces = nullptr;
    /// For a task that names files itself. It throws InputError for one that may not be written.
    std::function<void(const std::vector<Path>&)> requireWritable;
    bool mayReplace = false;
    /// The result stays in memory, and its files are named later, if at all.
    bool isKept = false;

    /// For the user, and with `notes` for the report too.
    std::vector<std::string> messages;
    std::vector<Note> notes;
    /// A slash in a key nests it.
    using Fact = std::variant<std::uint64_t, int, double, std::string, std::vector<int>>;
    std::vector<std::pair<std::string, Fact>> report;

    /// Empty if it is not wanted.
    [[nodiscard]] Path file(const std::string& option) const {
        return files.contains(option) ? files.at(option) : Path();
    }
    [[nodiscard]] std::vector<std::string> texts(const std::string& option) const {
        return options.contains(option) ? options.at(option) : std::vector<std::string>();
    }
    [[nodiscard]] std::string text(const std::string& option) const {
        return texts(option).empty() ? "" : texts(option).front();
    }
    /// Unless the text is empty.
    void warn(const std::string& warning);
    [[nodiscard]] Fetch needs() const;
};

/// What the file of an option other than "output" holds.
enum class OutputKind : std::uint8_t { Other, Image, Table, Matrix };
[[nodiscard]] OutputKind kindOfOutput(const std::string& option);
/// For labels: whether a file is to hold their table.
[[nodiscard]] bool isTable(const std::string& option, const Path& file);
/// Those that surfaces and a masked map are of. Throws InputError if "only" names a label that is not there.
[[nodiscard]] std::vector<std::uint32_t> chosenRegions(const LabelTable& table, const Export& output);
/// Throws InputError for a file whose name is of no format that holds its part of such data.
void requireFormats(DataKind kind, const Export& output);
/// Writes the files that are wanted, of any kind of data.
void writeData(const HostData& data, Export& output, const Progress& progress);
/// The part of that for lines' weights and their connectome, which may be null.
void writeLineMeasures(std::span<const float> weights, const Connectome* connectome, const Export& output);
/// The image that data amounts to: itself, the labels, the density of lines, or a mask of tubes.
[[nodiscard]] VolumePtr imageFrom(const HostData& data);

} // namespace voxloom
