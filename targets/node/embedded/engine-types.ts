export interface Engine {
  getLlama(): unknown;
}
