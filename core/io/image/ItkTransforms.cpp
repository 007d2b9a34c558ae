#include "core/io/image/ItkReading.h"

#include <itkMatlabTransformIO.h>
#include <itkTransform.h>
#include <itkTxtTransformIO.h>

namespace voxloom::io {

glm::dmat4 readItkTransform(const Path& path, bool isForMatlab) try {
    using Reader = itk::TransformIOBaseTemplate<double>;
    using Transform = itk::Transform<double, 3, 3>;
    const Reader::Pointer reader = isForMatlab ? Reader::Pointer(itk::MatlabTransformIOTemplate<double>::New())
                                               : Reader::Pointer(itk::TxtTransformIOTemplate<double>::New());
    reader->SetFileName(path.string());
    reader->Read();
    glm::dmat4 whole(1);
    int parts = 0;
    for (const auto& entry : reader->GetTransformList()) {
        if (std::string_view(entry->GetNameOfClass()) == "CompositeTransform") {
            continue;
        }
        const auto* transform = dynamic_cast<const Transform*>(entry.GetPointer());
        if (transform == nullptr || !transform->IsLinear()) {
            throw InputError(path, "holds a transform that is not linear, or not in 3D.");
        }
        const auto imageOf = [&](glm::dvec3 point) {
            const auto moved = transform->TransformPoint(Transform::InputPointType({point.x, point.y, point.z}));
            return glm::dvec4(moved[0], moved[1], moved[2], 1);
        };
        const glm::dvec4 origin = imageOf({0, 0, 0});
        // A composite applies its last part first.
        whole *=
            glm::dmat4(imageOf({1, 0, 0}) - origin, imageOf({0, 1, 0}) - origin, imageOf({0, 0, 1}) - origin, origin);
        ++parts;
    }
    return parts > 0 ? whole : throw InputError(path, "holds no transform.");
} catch (const itk::ExceptionObject&) {
    throw InputError(path, "is damaged, or holds a transform that ITK does not know.");
}

} // namespace voxloom::io
