package gastropath

import java.awt.BasicStroke
import java.awt.Color
import java.awt.Font
import java.awt.Graphics2D
import java.awt.RenderingHints
import java.awt.geom.Ellipse2D
import java.awt.image.BufferedImage
import qupath.lib.gui.viewer.overlays.PathOverlay
import qupath.lib.images.ImageData
import qupath.lib.regions.ImageRegion

/** Draws open suspicions boldly, with their numbers, at the low powers where QuPath draws hairlines. */
class Markers implements PathOverlay {
    private static final double LEAST_MICRONS_PER_PIXEL = 1.5
    private static final double SMALLEST_PIXELS = 22
    private static final Font FONT = new Font(Font.SANS_SERIF, Font.BOLD, 13)

    final gui
    volatile Map shown = [data: null, markers: []]

    Markers(gui) { this.gui = gui }

    /** `markers` are those of the image in the active viewer. */
    void show(List<Map> markers) {
        def (viewer, data) = [gui.viewer, gui.imageData]
        Map byId = markers ? Storage.withIds(data.hierarchy, markers*.object).collectEntries { [it.getID().toString(), it] } : [:]
        List drawn = markers.findResults { marker ->
            def object = byId[marker.object]
            object ? [shape: object.getROI().shape, colour: new Color(object.pathClass?.color ?: 0), number: marker.number] : null
        }
        if (!drawn && !shown.markers)
            return
        shown = [data: data, markers: drawn]
        if (drawn && !viewer.customOverlayLayers.contains(this))
            viewer.customOverlayLayers.add(this)
        viewer?.repaint()
    }

    void paintOverlay(Graphics2D g2d, ImageRegion region, double downsample, ImageData<BufferedImage> data, boolean completely) {
        Map now = shown
        if (!now.markers || !now.data.is(data) || !gui.overlayOptions.showDetections)
            return
        if (downsample * data.server.pixelCalibration.averagedPixelSizeMicrons < LEAST_MICRONS_PER_PIXEL)
            return
        Graphics2D graphics = g2d.create()
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON)
        now.markers.each { draw(graphics, it, downsample) }
        graphics.dispose()
    }

    static void draw(Graphics2D graphics, Map marker, double downsample) {
        def (shape, bounds) = [marker.shape, marker.shape.getBounds2D()]
        double side = SMALLEST_PIXELS * downsample
        if (Math.max(bounds.width, bounds.height) < side / 2)
            shape = new Ellipse2D.Double(bounds.centerX - side / 2, bounds.centerY - side / 2, side, side)
        def corner = shape.getBounds2D()
        def font = FONT.deriveFont((FONT.size * downsample) as float)
        def number = font.createGlyphVector(graphics.fontRenderContext, marker.number as String)
            .getOutline(corner.x as float, (corner.y - 4 * downsample) as float)
        graphics.color = Color.WHITE
        graphics.stroke = stroke(5 * downsample)
        graphics.draw(shape)
        graphics.stroke = stroke(3 * downsample)
        graphics.draw(number)
        graphics.color = marker.colour
        graphics.draw(shape)
        graphics.fill(number)
    }

    static BasicStroke stroke(double width) { new BasicStroke(width as float, BasicStroke.CAP_ROUND, BasicStroke.JOIN_ROUND) }
}
