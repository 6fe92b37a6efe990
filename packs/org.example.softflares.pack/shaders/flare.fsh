#version 330 core

uniform vec3 tint;
in vec2 offset;
out vec4 color;

void main()
{
    color = vec4(tint, 0.6 * exp(-dot(offset, offset)));
}
