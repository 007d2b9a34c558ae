// One ray for each pixel of a tile of the 3D view, through a box of the world. What it meets is left for Hits to draw.
// This is a compute shader, as a data-centre card runs fragment shaders on only a few of its processors.

#ifdef COMPUTE
layout(local_size_x = 8, local_size_y = 8) in;
layout(rg32ui, binding = 0) uniform writeonly uimage2D hits;
uniform vec2 tileCorner;
uniform vec3 low;
uniform vec3 high;
uniform float stride;

struct Ray {
    // The centre of its pixel in the target.
    vec2 pixel;
    vec3 origin;
    vec3 direction;
    // The same in eye space.
    vec3 start;
    vec3 sight;
    float enter;
    float leave;
    // The outward normal of the face that it enters by.
    vec3 face;
};

Ray rayOf(vec2 pixel) {
    Ray ray;
    ray.pixel = pixel;
    ray.start = eyeAt(pixel, 0.0);
    ray.sight = -towardsViewer(eyeAt(pixel, 1.0));
    ray.origin = (eyeToWorld * vec4(ray.start, 1.0)).xyz;
    ray.direction = mat3(eyeToWorld) * ray.sight;
    ray.direction = mix(ray.direction, vec3(1e-20), equal(ray.direction, vec3(0.0)));
    vec3 first = (low - ray.origin) / ray.direction;
    vec3 second = (high - ray.origin) / ray.direction;
    vec3 enters = min(first, second);
    vec3 leaves = max(first, second);
    float enter = max(enters.x, max(enters.y, enters.z));
    ray.face = -sign(ray.direction) * step(enter, enters);
    ray.enter = max(enter, distanceOfDepth(0.0) / -ray.sight.z);
    ray.leave = min(leaves.x, min(leaves.y, leaves.z));
#ifdef CUT
    for (int slice = 0; slice < 3; ++slice) {
        float height = dot(cuts[slice], vec4(ray.origin, 1.0));
        float climb = dot(cuts[slice].xyz, ray.direction);
        if (climb > 0.0 && -height > climb * ray.enter) {
            ray.enter = -height / climb;
            ray.face = -cuts[slice].xyz;
        } else if (climb <= 0.0 && -height > climb * ray.leave) {
            ray.leave = climb < 0.0 ? -height / climb : -1e30;
        }
    }
#endif
    return ray;
}

float depthAt(Ray ray, float along) {
    vec4 clip = eyeToClip * vec4(ray.start + ray.sight * along, 1.0);
    return 0.5 + 0.5 * clip.z / clip.w;
}

// A surface that is seen through is the more solid, the more it is seen edge on.
vec4 surfaceColour(Ray ray, vec3 colour, vec3 worldNormal, float opacity) {
    vec3 normal = mat3(worldToEye) * worldNormal;
    normal = dot(normal, normal) > 0.0 ? normalize(normal) : -ray.sight;
    float facing = max(abs(dot(normal, ray.sight)), 0.15);
    return vec4(shaded(colour, normal), 1.0) * (opacity < 1.0 ? 1.0 - pow(1.0 - opacity, 1.0 / facing) : 1.0);
}

// Returns a colour that is multiplied by its opacity. The depth stays 1 if there is nothing to draw.
vec4 march(Ray ray, inout float depth);

void main() {
    vec2 pixel = tileCorner + vec2(gl_GlobalInvocationID.xy) + 0.5;
    if (all(lessThan(pixel, targetSize))) {
        float depth = 1.0;
        vec4 colour = march(rayOf(pixel), depth);
        imageStore(hits, ivec2(gl_GlobalInvocationID.xy), uvec4(packUnorm4x8(colour), floatBitsToUint(depth), 0u, 0u));
    }
}
#endif
