// A network's links, each a ball swept from one node to the next and found along the ray through each pixel of a
// rectangle that covers it. With SLICE, their sections by a slab. With STEPS, the tracers' steps, as a kernel left them.

#ifdef VERTEX
#ifdef STEPS
layout(std430, binding = 0) readonly buffer Steps { float steps[]; };
uniform int stride;
uniform mat4 stepsToWorld;
#else
struct Capsule { vec4 first; vec4 second; vec4 paint; };
layout(std430, binding = 0) readonly buffer Capsules { Capsule capsules[]; };
#endif
uniform float pixelScale;
uniform vec2 slab;

// In eye space, with their radii.
flat out vec4 first;
flat out vec4 second;
flat out vec4 paint;
out vec3 eye;

vec4 inEyeSpace(vec4 ball, float leastPixels) {
    vec3 centre = (worldToEye * vec4(ball.xyz, 1.0)).xyz;
    return vec4(centre, max(ball.w, leastPixels * pixelScale * pixelSizeAt(centre)));
}

void main() {
    int number = gl_VertexID / 6;
#ifdef STEPS
    int at = number * stride;
    first = second = inEyeSpace(vec4((stepsToWorld * vec4(steps[at], steps[at + 1], steps[at + 2], 1.0)).xyz, 0.0), 2.0);
    paint = vec4(1.0);
#else
    paint = capsules[number].paint;
    first = inEyeSpace(capsules[number].first, paint.w > 0.0 ? 3.0 : 0.8);
    second = inEyeSpace(capsules[number].second, paint.w > 0.0 ? 3.0 : 0.8);
#endif
    vec3 centre = 0.5 * (first.xyz + second.xyz);
    vec3 arm = second.xyz - centre;
    vec3 ahead = isPerspective() ? normalize(centre) : vec3(0.0, 0.0, -1.0);
    vec3 across = arm - dot(arm, ahead) * ahead;
    vec3 along = length(across) > 1e-3 * first.w ? normalize(across) : normalize(cross(ahead, vec3(0.0, 1.0, 0.0)));
    float radius = max(first.w, second.w) + 2.0 * pixelScale * pixelSizeAt(centre);
    float depth = abs(dot(arm, ahead)) + radius;
    vec2 corner = 2.0 * squareCorner(gl_VertexID % 6) - 1.0;
    // At its nearest depth, the rectangle hides all that is within it further on.
    eye = centre - depth * ahead + corner.x * (length(across) + radius) * along + corner.y * radius * cross(ahead, along);
    gl_Position = eyeToClip * vec4(eye, 1.0);
    gl_Position.z = 0.0;
#ifdef SLICE
    if (abs(centre.z - slab.x) > depth + slab.y) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
    }
#endif
}
#endif

#ifdef FRAGMENT
flat in vec4 first;
flat in vec4 second;
flat in vec4 paint;
in vec3 eye;
uniform float pixelScale;
// The eye-space depth of its middle, and half its thickness.
uniform vec2 slab;
uniform bool inside;
uniform float mapStart;
out vec4 fragment;

vec3 colourAt(float share) {
    const int viridis = 2;
    return paint.w < 0.0 ? mappedColour(viridis, mix(mapStart, 1.0, mix(paint.x, paint.y, share))) : paint.rgb;
}

float shareNearest(vec3 point, vec3 axis) { return clamp(dot(point - first.xyz, axis) / max(dot(axis, axis), 1e-30), 0.0, 1.0); }

void main() {
    vec3 axis = second.xyz - first.xyz;
    vec3 ray = isPerspective() ? normalize(eye) : vec3(0.0, 0.0, -1.0);
    float share = shareNearest(eye, axis - dot(axis, ray) * ray);
#ifdef SLICE
    // The slab's nearest point and the axis's are found in turn.
    vec3 point = eye;
    for (int turn = 0; turn < 3; ++turn) {
        point.z = clamp(mix(first.z, second.z, share), slab.x - slab.y, slab.x + slab.y);
        share = shareNearest(point, axis);
    }
    vec4 ball = mix(first, second, share);
    float section = ball.w * ball.w - (ball.z - point.z) * (ball.z - point.z);
    float pixel = pixelScale * pixelSizeAt(eye);
    // A marker is a dot with a dark rim, in front.
    bool isMarker = paint.w > 0.0;
    float beyond = (distance(point.xy, ball.xy) - (isMarker ? 3.5 * pixel : sqrt(max(section, 0.0)))) / pixel;
    if (section <= 0.0 || beyond > (inside ? -0.6 : 0.9)) {
        discard;
    }
    gl_FragDepth = (isMarker ? 0.0 : 0.5) + (inside ? 0.1 : 0.2);
    fragment = isMarker ? vec4(inside ? paint.rgb : vec3(0.0), 1.0) : vec4(1.2 * colourAt(share), inside ? 0.0 : 1.0);
#else
    // Each turn takes the ball that is nearest to the last hit, which the ray meets a little sooner.
    vec3 point;
    vec4 ball;
    for (int turn = 0; turn < 4; ++turn) {
        ball = mix(first, second, share);
        vec3 closest = eye + dot(ball.xyz - eye, ray) * ray;
        float chord = ball.w * ball.w - dot(closest - ball.xyz, closest - ball.xyz);
        if (chord < 0.0 && turn == 0) {
            discard;
        }
        point = closest - sqrt(max(chord, 0.0)) * ray;
        share = shareNearest(point, axis);
    }
    #ifdef CUT
    if (isCutAway((eyeToWorld * vec4(point, 1.0)).xyz)) {
        discard;
    }
#endif
    vec4 clip = eyeToClip * vec4(point, 1.0);
    gl_FragDepth = clamp(0.5 + 0.5 * clip.z / clip.w, 0.0, 0.99999);
    fragment = vec4(shaded(colourAt(share), normalize(point - ball.xyz)) + (paint.w > 0.0 ? 0.0 : 0.06), 1.0);
#endif
}
#endif
