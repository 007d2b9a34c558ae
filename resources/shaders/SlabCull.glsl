// Lists the segments that touch a slab, so that a slice draws only those. Each invocation takes one line.

#ifdef COMPUTE
layout(local_size_x = 64) in;
// DrawCommands.
layout(std430, binding = 2) readonly buffer Commands { uvec4 commands[]; };
layout(std430, binding = 3) buffer Segments { uvec4 segmentCommand; uvec2 segments[]; };
uniform samplerBuffer points;
uniform int lineCount;
uniform int stride;
uniform vec3 normal;
// The level of its middle, and half its thickness.
uniform vec2 slab;

float heightOf(int point) { return dot(texelFetch(points, point).xyz, normal) - slab.x; }

void main() {
    for (int drawn = int(gl_GlobalInvocationID.x); drawn < lineCount; drawn += int(gl_NumWorkGroups.x) * 64) {
        uvec4 command = commands[drawn * stride];
        int first = int(command.z / 2u);
        float before = heightOf(first);
        for (int point = first + 1; point < first + int(command.x / 2u); ++point) {
            float after = heightOf(point);
            if (min(before, after) <= slab.y && max(before, after) >= -slab.y) {
                uint place = atomicAdd(segmentCommand.x, 6u) / 6u;
                if (place < uint(segments.length())) {
                    segments[place] = uvec2(point - 1, command.w);
                }
            }
            before = after;
        }
    }
}
#endif
