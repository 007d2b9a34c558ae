#include "render/Surfaces.h"

#include <glm/matrix.hpp>
#include <vtkCellArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkPolyData.h>
#include <vtkWindowedSincPolyDataFilter.h>

#include <numeric>

namespace voxloom::render {
namespace {

/// With a border of zeros, which closes the surface at the volume's faces.
void cutOut(const Segmentation& segmentation, std::uint32_t region, vtkImageData& image) {
    const Grid& grid = segmentation.table.grid;
    const auto& row = segmentation.table.rows.at(region - 1);
    const Grid piece{row.high - row.low + 3};
    image.SetDimensions(piece.shape.x, piece.shape.y, piece.shape.z);
    image.AllocateScalars(VTK_UNSIGNED_CHAR, 1);
    auto* inside = static_cast<unsigned char*>(image.GetScalarPointer());
    for (std::size_t index = 0; index < piece.voxelCount(); ++index) {
        const glm::ivec3 voxel = piece.voxelAt(index) + row.low - 1;
        inside[index] = grid.contains(voxel) && segmentation.voxels[grid.indexOf(voxel)] == region ? 2 : 0;
    }
    image.Modified();
}

} // namespace

std::vector<io::Mesh> surfacesOf(const Segmentation& segmentation, std::vector<std::uint32_t> regions,
                                 const Progress& progress) {
    const Grid& grid = segmentation.table.grid;
    const auto& rows = segmentation.table.rows;
    if (regions.empty()) {
        regions.resize(rows.size());
        std::iota(regions.begin(), regions.end(), 1);
    }
    const vtkNew<vtkImageData> image;
    const vtkNew<vtkFlyingEdges3D> contour;
    contour->SetInputData(image);
    contour->SetValue(0, 1);
    contour->ComputeNormalsOff();
    contour->ComputeScalarsOff();
    // This filter takes out the voxels' steps, and does not shrink the surface.
    const vtkNew<vtkWindowedSincPolyDataFilter> smoother;
    smoother->SetInputConnection(contour->GetOutputPort());
    smoother->SetNumberOfIterations(20);
    smoother->SetPassBand(0.3);
    smoother->NormalizeCoordinatesOn();

    const bool mirrored = glm::determinant(grid.voxelToWorld) < 0;
    std::vector<io::Mesh> meshes;
    for (const auto region : regions) {
        progress("Making surfaces", static_cast<double>(meshes.size()) / static_cast<double>(regions.size()));
        const auto& row = rows.at(region - 1);
        cutOut(segmentation, region, *image);
        smoother->Update();
        vtkPolyData& surface = *smoother->GetOutput();
        auto& mesh = meshes.emplace_back(row.name.empty() ? "region_" + std::to_string(row.label) : row.name);
        for (vtkIdType point = 0; point < surface.GetNumberOfPoints(); ++point) {
            glm::dvec3 place;
            surface.GetPoint(point, &place.x);
            mesh.points.emplace_back(grid.toWorld(place + glm::dvec3(row.low - 1)));
        }
        vtkIdType size = 0;
        const vtkIdType* corners = nullptr;
        for (surface.GetPolys()->InitTraversal(); surface.GetPolys()->GetNextCell(size, corners) != 0;) {
            mesh.triangles.emplace_back(corners[0], corners[mirrored ? 2 : 1], corners[mirrored ? 1 : 2]);
        }
    }
    return meshes;
}

} // namespace voxloom::render
