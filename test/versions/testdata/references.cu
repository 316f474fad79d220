// Texture and surface references, which CUDA 12 removed.
texture<float, 2> image;
surface<void, 2> canvas;

__global__ void paint(float *last) {
  for (int x = 0; x < 4; x++) surf2Dwrite(tex2D(image, x, 0) + tex2D(image, x, 1), canvas, 4 * x, 0);
  surf2Dread(last, canvas, 12, 0);
}
