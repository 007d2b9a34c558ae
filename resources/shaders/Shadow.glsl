// How bright each pixel of the 3D view is under one direction of light, by that direction's depth map.

#ifdef VERTEX
void main() { gl_Position = vec4(2.0 * squareCorner(gl_VertexID) - 1.0, 0.0, 1.0); }
#endif

#ifdef FRAGMENT
uniform sampler2D depths;
uniform sampler2D stops;
uniform sampler2D map;
uniform mat4 eyeToLight;
// How far a point is taken towards the viewer, so that its own surface does not hide it; and the same within a volume.
uniform float lift;
uniform float cloudLift;
out vec4 fragment;

void main() {
    float solid = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
    float cloud = texelFetch(stops, ivec2(gl_FragCoord.xy), 0).r;
    fragment = vec4(1.0);
    if (min(solid, cloud) < 1.0) {
        vec3 eye = eyeAt(gl_FragCoord.xy, distanceOfDepth(min(solid, cloud)) - (cloud < solid ? cloudLift : lift));
        vec3 place = 0.5 + 0.5 * (eyeToLight * vec4(eye, 1.0)).xyz;
        bool isMapped = all(lessThan(abs(place.xy - 0.5), vec2(0.4999)));
        bool isHidden = isMapped && texelFetch(map, ivec2(place.xy * vec2(textureSize(map, 0))), 0).r < place.z;
        fragment = vec4(isHidden ? 0.3 : 1.18);
    }
}
#endif
