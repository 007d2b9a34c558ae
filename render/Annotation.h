#pragma once

#include "render/Pass.h"

#include <vtkSmartPointer.h>

class vtkLeaderActor2D;
class vtkRenderer;
class vtkScalarBarActor;
class vtkTextActor;

namespace voxloom::render {

/// The words over a view: its title, orientation letters and the ruler; in 3D, three axes and the bar of a colour map.
class Annotation {
public:
    Annotation(vtkRenderer& renderer, View view);
    void update(const Pass& pass);

private:
    void updateRuler(const Pass& pass);
    void updateSlice(const Pass& pass);
    void updateSpace(const Pass& pass);
    void updateBar(const Pass& pass);

    vtkSmartPointer<vtkTextActor> title_;
    vtkSmartPointer<vtkLeaderActor2D> ruler_;
    vtkSmartPointer<vtkTextActor> rulerLength_;
    std::vector<vtkSmartPointer<vtkTextActor>> letters_;
    std::vector<vtkSmartPointer<vtkLeaderActor2D>> axes_;
    vtkSmartPointer<vtkScalarBarActor> bar_;
    Range barRange_;
};

} // namespace voxloom::render
