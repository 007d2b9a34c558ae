#include "core/classify/Tables.h"

#include "core/data/Brush.h"
#include "core/image/Overlay.h"
#include "core/pipeline/TimedEdits.h"

namespace voxloom::classify {
ParameterTable classifyParameters() {
    static const std::vector<Parameter> table = joined(
        {{"",
          {{.name = "classes",
            .label = "Classes",
            .type = ValueType::Text,
            .fallback = "background, inside, rim",
            .help = "The names of the classes that strokes number from 1, with commas between them."},
           {.name = "result",
            .label = "Result",
            .type = ValueType::Choice,
            .fallback = "classes",
            .choices = {"classes", "objects", "one-class", "uncertainty"},
            .help =
                "Each class's probability, as a channel; that of an object, which is any class but the first, with one "
                "named rim counted as three quarters; one class's; or one less the lead of the likeliest class over "
                "the next."},
           {.name = "class",
            .label = "Class",
            .type = ValueType::Integer,
            .fallback = 1.0,
            .limits = {0, 15},
            .onlyFor = {"result", "one-class", "classes"},
            .isListed = true,
            .help = "The class that is shown and passed on, counted from 0."},
           {.name = "diameter",
            .label = "Diameter",
            .unit = lengthUnit,
            .automatic = "the model's, or estimated from the image",
            .limits = {1e-12},
            .slider = {3, 300},
            .logarithmic = true,
            .help = "Of a typical object. The features' scales follow it."}}},
         {"Strokes and model",
          {{.name = "strokes",
            .label = "Strokes",
            .type = ValueType::Image,
            .isOfSpecimen = true,
            .help = "An image whose voxels have the numbers of their classes, or 0 where those are not known."},
           overlayParameter(Stage::Compute),
           {.name = "model",
            .label = "Model",
            .type = ValueType::File,
            .help = "A classifier that has been saved, in place of strokes."},
           {.name = "brightness",
            .label = "Brightness",
            .type = ValueType::Choice,
            .fallback = "auto",
            .choices = {"auto", "matched", "kept"},
            .help = "For a model on an image of other brightness: match the two if all values seem scaled, and ask if "
                    "they are far apart otherwise; always match them; or take the values as they are."},
           {.name = "painted",
            .label = "Painted strokes",
            .type = ValueType::List,
            .groupSize = numbersInDab,
            .isHandEdit = true,
            .isOfOneTime = true,
            .transformed = transformedDabs,
            .help = "Dabs, each as X,Y,Z,RADIUS,AXIS,NUMBER. AXIS is 0, 1 or 2 for a disc across x, y or z, and 3 for "
                    "a ball."},
           otherTimesParameter([](const Value& text, const glm::dmat4& matrix) {
               return transformedAtOtherTimes(classifyParameters(), text, matrix);
           })}}});
    return table;
}

} // namespace voxloom::classify
