#include "core/io/InputFile.h"
#include "core/io/OutputFile.h"
#include "render/Studio.h"

#include <vtkImageData.h>
#include <vtkPNGWriter.h>
#include <vtkUnsignedCharArray.h>

namespace voxloom::render {

void writePng(const Path& path, const Screenshot& screenshot) {
    if (io::formatOf(path) != ".png") {
        throw InputError(path, "is not a name for a screenshot. End it in .png.");
    }
    const vtkNew<vtkImageData> image;
    image->SetDimensions(screenshot.size.x, screenshot.size.y, 1);
    image->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
    const auto rowBytes = static_cast<std::size_t>(3) * screenshot.size.x;
    for (int row = 0; row < screenshot.size.y; ++row) {
        std::memcpy(image->GetScalarPointer(0, screenshot.size.y - 1 - row, 0), &screenshot.pixels[row * rowBytes],
                    rowBytes);
    }
    const vtkNew<vtkPNGWriter> writer;
    writer->SetInputData(image);
    writer->WriteToMemoryOn();
    writer->Write();
    io::OutputFile file(path);
    file.write(std::as_bytes(std::span(writer->GetResult()->GetPointer(0), writer->GetResult()->GetNumberOfValues())));
    file.commit();
}

} // namespace voxloom::render
