// As much of Leaflet and markercluster as the page uses. Debian has no types for them.

declare namespace L {
  interface LatLng { lat: number; lng: number }
  interface Bounds { getCenter(): LatLng }
  interface Point {
    x: number;
    y: number;
    add(offset: [number, number]): Point;
    divideBy(divisor: number): Point;
    distanceTo(other: Point): number;
  }
  /** Each kind of event has only some of these. */
  interface Event {
    type: string;
    latlng: LatLng;
    tile: HTMLElement;
    coords: TilePlace;
    layer: Placed;
    popup: Popup;
    originalEvent: KeyboardEvent;
  }
  interface TilePlace { x: number; y: number; z: number }
  interface Evented {
    on(types: string, listener: (event: Event) => unknown): this;
    once(type: string, listener: (event: Event) => unknown): this;
    fire(type: string): this;
  }
  interface Handler { enable(): void; disable(): void }

  interface Map extends Evented {
    options: object;
    dragging: Handler;
    doubleClickZoom: Handler;
    createPane(name: string): HTMLElement;
    getPane(name: string): HTMLElement;
    getPixelOrigin(): Point;
    getContainer(): HTMLElement;
    getCenter(): LatLng;
    getSize(): Point;
    getZoom(): number;
    getMinZoom(): number;
    getMaxZoom(): number;
    setView(centre: LatLng, zoom: number, options?: object): this;
    fitBounds(bounds: Bounds, options?: object): this;
    zoomIn(): this;
    zoomOut(): this;
    invalidateSize(): this;
    closePopup(): this;
    distance(from: LatLng, to: LatLng): number;
    latLngToContainerPoint(point: LatLng): Point;
    containerPointToLatLng(point: Point): LatLng;
    mouseEventToContainerPoint(event: { clientX: number; clientY: number }): Point;
    mouseEventToLatLng(event: { clientX: number; clientY: number }): LatLng;
  }

  interface Layer extends Evented {
    addTo(parent: Map | LayerGroup): this;
    remove(): this;
    bindTooltip(content: HTMLElement): this;
  }
  interface Placed extends Layer { getLatLng(): LatLng; setLatLng(point: LatLng): this }
  interface Marker extends Placed { getElement(): HTMLElement; setIcon(icon: object): this }
  interface Circle extends Placed { setRadius(metres: number): this }
  interface Polyline extends Layer {
    getLatLngs(): unknown[];
    setLatLngs(paths: LatLng[][]): this;
    getBounds(): Bounds;
    isEmpty(): boolean;
  }
  /** Leaflet would also take a string, as HTML. */
  interface Tooltip extends Placed { setContent(content: HTMLElement): this }
  interface Popup extends Tooltip { options: { autoPan: boolean }; openOn(map: Map): this; isOpen(): boolean }
  interface GridLayer extends Layer { createTile(tile: TilePlace, done: (error: null, tile: HTMLElement) => void): HTMLElement }
  interface LayerGroup extends Layer { clearLayers(): this; getLayers(): Marker[] }
  interface ClusterGroup extends LayerGroup { addLayers(markers: Marker[]): this; removeLayers(markers: Marker[]): this }

  function map(id: string, options: object): Map;
  function point(x: number, y: number): Point;
  function latLngBounds(points: LatLng[]): Bounds;
  function divIcon(options: { className: string; iconSize: number[]; iconAnchor?: number[]; html?: HTMLElement }): object;
  function marker(point: LatLng, options: object): Marker;
  function circle(centre: LatLng, options: object): Circle;
  function circleMarker(centre: LatLng, options: object): Circle;
  function polyline(path: LatLng[], options: object): Polyline;
  function polygon(rings: LatLng[] | LatLng[][], options: object): Polyline;
  function tooltip(options: object): Tooltip;
  function popup(options: object): Popup;
  function canvas(options: object): Layer;
  function gridLayer(options: object): GridLayer;
  function tileLayer(template: string, options: object): GridLayer;
  function layerGroup(): LayerGroup;
  function markerClusterGroup(options: object): ClusterGroup;
}
