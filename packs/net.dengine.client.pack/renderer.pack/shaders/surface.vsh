#version 330 core

uniform mat4 worldToScreen;
in vec3 position;
in vec2 texturePosition;
out vec2 uv;

void main()
{
    uv = texturePosition;
    gl_Position = worldToScreen * vec4(position, 1.0);
}
