#version 330 core

uniform vec3 tint;
in vec2 offset;
out vec4 color;

void main()
{
    float reach = length(offset);
    float core = max(0.0, 1.0 - reach * 4.0);
    float ring = max(0.0, 1.0 - abs(reach - 0.8) * 20.0);
    color = vec4(tint, core + 0.3 * ring);
}
