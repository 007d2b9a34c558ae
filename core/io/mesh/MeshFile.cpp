#include "core/io/mesh/MeshFile.h"

#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/io/OutputFile.h"

#include <utility>

namespace voxloom::io {
namespace {

/// Slicer and others look for this, and would otherwise take the coordinates for LPS.
std::string origin() {
    return std::string("Voxloom ") + version + " SPACE=RAS";
}

template <class T>
void append(std::string& bytes, const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void writeStl(OutputFile& file, std::span<const Mesh> meshes, std::size_t triangles) {
    std::string bytes = origin();
    bytes.resize(80, ' ');
    append(bytes, static_cast<std::uint32_t>(triangles));
    for (const auto& mesh : meshes) {
        for (const auto corners : mesh.triangles) {
            const std::array points{mesh.points[corners.x], mesh.points[corners.y], mesh.points[corners.z]};
            const auto normal = glm::cross(glm::dvec3(points[1] - points[0]), glm::dvec3(points[2] - points[0]));
            append(bytes, glm::vec3(normal / std::max(glm::length(normal), 1e-300)));
            append(bytes, points);
            append(bytes, std::uint16_t{0});
        }
        file.write(std::exchange(bytes, {}));
    }
    file.write(bytes);
}

void writePly(OutputFile& file, std::span<const Mesh> meshes, std::size_t points, std::size_t triangles,
              const Provenance& provenance) {
    file.write("ply\nformat binary_little_endian 1.0\ncomment " + origin() + "\n" +
               provenanceText(provenance, "comment ", ": ") + "element vertex " + std::to_string(points) +
               "\nproperty float x\nproperty float y\nproperty float z\nelement face " + std::to_string(triangles) +
               "\nproperty list uchar uint vertex_indices\nproperty uint surface\nend_header\n");
    for (const auto& mesh : meshes) {
        file.write(std::as_bytes(std::span(mesh.points)));
    }
    std::uint32_t first = 0;
    std::uint32_t number = 0;
    for (const auto& mesh : meshes) {
        std::string bytes;
        ++number;
        for (const auto corners : mesh.triangles) {
            append(bytes, std::uint8_t{3});
            append(bytes, corners + first);
            append(bytes, number);
        }
        file.write(bytes);
        first += static_cast<std::uint32_t>(mesh.points.size());
    }
}

void writeObj(OutputFile& file, std::span<const Mesh> meshes, const Provenance& provenance) {
    file.write("# " + origin() + "\n" + provenanceText(provenance, "# ", ": "));
    std::uint32_t first = 1;
    for (const auto& mesh : meshes) {
        std::string text = "o " + join(split(mesh.name, " \t\r\n#\\"), "_") + "\n";
        for (const auto point : mesh.points) {
            text += join({"v", numberText(point.x, 9), numberText(point.y, 9), numberText(point.z, 9)}, " ") + "\n";
        }
        for (const auto corners : mesh.triangles) {
            text += join({"f", std::to_string(corners.x + first), std::to_string(corners.y + first),
                          std::to_string(corners.z + first)},
                         " ") +
                    "\n";
        }
        file.write(text);
        first += static_cast<std::uint32_t>(mesh.points.size());
    }
}

} // namespace

void requireMeshFormat(const Path& path) {
    if (const auto format = lowerCase(path.extension().string());
        format != ".stl" && format != ".ply" && format != ".obj") {
        throw InputError(path, "is not a name that Voxloom writes surfaces to. End it in .stl, .ply or .obj.");
    }
}

void writeMeshes(const Path& path, std::span<const Mesh> meshes, const Provenance& provenance) {
    requireMeshFormat(path);
    std::size_t points = 0;
    std::size_t triangles = 0;
    for (const auto& mesh : meshes) {
        points += mesh.points.size();
        triangles += mesh.triangles.size();
    }
    if (std::max(points, triangles) >= std::numeric_limits<std::uint32_t>::max()) {
        throw InputError(path, "cannot hold " + countText(triangles) + " triangles. Save fewer regions.");
    }
    OutputFile file(path);
    if (const auto format = lowerCase(path.extension().string()); format == ".stl") {
        writeStl(file, meshes, triangles);
    } else if (format == ".ply") {
        writePly(file, meshes, points, triangles, provenance);
    } else {
        writeObj(file, meshes, provenance);
    }
    file.commit();
}

} // namespace voxloom::io
