#include "render/Screenshot.h"

#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/io/image/VolumeFormats.h"

#include <vtkImageData.h>
#include <vtkPNGWriter.h>
#include <vtkUnsignedCharArray.h>

namespace voxloom::render {

void requirePictureFormat(const Path& path) {
    if (const auto format = lowerCase(path.extension().string());
        format != ".png" && format != ".tif" && format != ".tiff") {
        throw InputError(path, "is not a name for a picture. End it in .png or .tif.");
    }
}

void writePicture(const Path& path, const Screenshot& picture, const io::Provenance& provenance) {
    requirePictureFormat(path);
    if (lowerCase(path.extension().string()) != ".png") {
        io::writeColourTiff(path, picture.size, picture.pixels, provenance);
        return;
    }
    const vtkNew<vtkImageData> image;
    image->SetDimensions(picture.size.x, picture.size.y, 1);
    image->AllocateScalars(VTK_UNSIGNED_CHAR, picture.channels);
    const auto rowBytes = static_cast<std::size_t>(picture.channels) * picture.size.x;
    for (int row = 0; row < picture.size.y; ++row) {
        std::memcpy(image->GetScalarPointer(0, picture.size.y - 1 - row, 0), &picture.pixels[row * rowBytes], rowBytes);
    }
    const vtkNew<vtkPNGWriter> writer;
    writer->SetInputData(image);
    writer->AddText("Software", (std::string("Voxloom ") + version).c_str());
    writer->AddText("Comment", io::provenanceText(provenance, "", ": ").c_str());
    writer->WriteToMemoryOn();
    writer->Write();
    io::OutputFile file(path);
    file.write(std::as_bytes(std::span(writer->GetResult()->GetPointer(0), writer->GetResult()->GetNumberOfValues())));
    file.commit();
}

} // namespace voxloom::render
