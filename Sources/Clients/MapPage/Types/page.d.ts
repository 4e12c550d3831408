// What the page receives, and what its modules pass to one another.

/** Longitude and latitude, or x and y on the Mercator square. */
type Position = [number, number];
/** A button's label, and what it does. */
type Action = [string, () => unknown];
type Sound = "alarm" | "standby";
type Mode = "free" | "follow" | "heading";

interface Coordinate { latitude: number; longitude: number }
interface Box { west: number; north: number; east: number; south: number }
/** In pixels. `scale` is the width of the world. */
interface Tile {
  left: number;
  top: number;
  scale: number;
  context(): CanvasRenderingContext2D;
  repaint(): void;
  isGone(): boolean;
}
/** Of two that would overlap, the one of higher rank shows. `kind` is its class in map.css. */
interface Label { x: number; y: number; text: string; rank: number; kind: string; tone?: string }
interface Town extends Coordinate { name: string; rank: number }
interface NoticeOptions {
  /** What the user can do, unless the text or an action says so. */
  cure?: string;
  actions?: Action[];
  isAlarm?: boolean;
  /** It tells of a state, and is repeated while that lasts. Once closed, it stays so until it is dismissed. */
  isStanding?: boolean;
  seconds?: number;
  onClose?: () => void;
}
interface Caption { title: string; subtitle?: string; credit?: string }
interface Pin { marker: L.Marker; caption: Caption; open(): (caption: Caption) => void }
interface PinSpec { point: L.LatLng; caption: Caption; colour?: string; actions(pin: Pin): Action[]; onDrop?(pin: Pin): void }
interface StoredPin extends Coordinate { id: number; name: string }

type Geometry = { type: "Polygon"; coordinates: Position[][] } | { type: "MultiPolygon"; coordinates: Position[][][] };
type State = "inside" | "outside" | "unknown";
interface AnyRegion { identifier: string; state?: State; configured?: boolean; alarm?: State; blindness?: string }
interface CircleRegion extends AnyRegion, Coordinate { radius: number; geometry?: undefined }
interface PolygonRegion extends AnyRegion { geometry: Geometry; latitude?: undefined; longitude?: undefined; radius?: undefined }
type Region = CircleRegion | PolygonRegion;
/** Without `parts`, the ellipse that fills the box. */
interface Shape extends Box { region: Region; parts?: Position[][][] }

interface Fix extends Coordinate {
  timestamp: string;
  horizontalAccuracy?: number;
  altitude?: number;
  speed?: number;
  course?: number;
  cached?: boolean;
  age?: number;
}
interface Satellite { system: string; id: number; elevation?: number; azimuth?: number; snr?: number; used: boolean }
interface Status { authorization: string; approximate?: boolean; sources?: { reason?: string }[] }

interface Proximity { state: State; margin?: number; distance?: number; bearing?: number; reason?: string }
/** The cause `lost` is the page's own. */
interface Alarm { identifier: string; cause: string; state: string; timestamp?: string; reason?: string }
interface JournalEvent {
  type: string;
  event: string;
  timestamp: string;
  identifier?: string;
  cause?: string;
  reason?: string;
  initial?: boolean;
  sequence?: number;
  durable?: boolean;
}
interface Navigator { wakeLock?: { request(type: "screen"): Promise<{ release(): void }> } }

interface Messages {
  location: Fix;
  heading: { trueHeading?: number; source: string };
  satellites: { satellites: Satellite[] };
  status: Status;
  region: JournalEvent & { identifier: string };
  alarm: JournalEvent;
  monitoring: JournalEvent;
  /** `isOfPage`: it is the page that lost the server, and not the server the daemon. */
  connection: { event: string; message: string; isOfPage?: boolean };
  error: { code: string; topic?: string; message: string };
}

interface Placemark extends Coordinate {
  name?: string;
  formattedAddress?: string;
  locality?: string;
  unmatched?: string;
  largestTown?: string;
  distance?: number;
  region?: { radius: number };
  attribution: string;
}
interface Ride {
  line?: string;
  stops: (Coordinate & { name: string })[];
}
interface Route {
  distance: number;
  expectedTravelTime: number;
  geometry: { coordinates: Position[] };
  bearing?: number;
  steps: (Coordinate & { instruction: string; distance: number; transit?: Ride })[];
  attribution: string;
}

interface TileSource {
  layer: string;
  /** Only an overlay has one. */
  name?: string;
  template: string;
  /** Absent for a file. */
  origin?: string;
  minZoom?: number;
  maxZoom?: number;
  bounds?: string;
  attribution?: string;
}
interface Feature {
  name?: string;
  problem?: string;
  properties?: [string, string][];
  points?: Position[];
  lines?: Position[][];
  polygons?: Position[][][];
}
interface ShownFile { name: string; features: Feature[] }
interface TileSetup { attribution?: string; tiles: TileSource[] }
interface EmbeddedSetup extends TileSetup { origins: string[] }
interface Setup extends TileSetup {
  files: ShownFile[];
  largestFile: number;
  kinds: string[];
  place?: Coordinate & Caption & { radius?: number };
  start?: Coordinate & Caption;
  travelMode?: string;
}
