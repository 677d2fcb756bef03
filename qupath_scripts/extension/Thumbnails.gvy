package gastropath

import java.awt.BasicStroke
import java.awt.Color
import java.awt.RenderingHints
import java.awt.image.BufferedImage
import javafx.application.Platform
import javafx.embed.swing.SwingFXUtils
import javafx.scene.image.ImageView
import org.slf4j.LoggerFactory

/** Small pictures of findings with their outlines, read off the window's thread. */
class Thumbnails {
    /** Twice the size on screen, for sharp displays. */
    private static final int PIXELS = 184
    private static final double LEAST_MICRONS = 90

    final Workbench bench
    final thread = Workbench.newThread('Gastropath thumbnails')
    /** Rises when the case changes, which drops the pictures that are still to come. */
    volatile int generation

    Thumbnails(Workbench bench) { this.bench = bench }

    void fill(ImageView view, Map tile) {
        def (images, wanted) = [bench.images(), generation]
        thread.execute {
            try {
                def picture = wanted == generation ? read(images.data(tile.image), tile) : null
                if (picture)
                    Platform.runLater { view.image = SwingFXUtils.toFXImage(picture, null) }
            } catch (IOException | RuntimeException problem) {
                LoggerFactory.getLogger(Thumbnails).warn('No thumbnail: {}', problem.toString())
            }
        }
    }

    static BufferedImage read(data, Map tile) {
        def (server, object) = [data.server, Storage.find(data.hierarchy, tile.object)]
        if (!object)
            return null
        def roi = object.getROI()
        def calibration = server.pixelCalibration
        double least = calibration.hasPixelSizeMicrons() ? LEAST_MICRONS / calibration.averagedPixelSizeMicrons : 0
        double wanted = Math.max(least, 1.2d * Math.max(roi.boundsWidth, roi.boundsHeight))
        int side = [wanted as int, server.width, server.height].min()
        int x = corner(roi.boundsX + roi.boundsWidth / 2, side, server.width)
        int y = corner(roi.boundsY + roi.boundsHeight / 2, side, server.height)
        double downsample = side / (double) PIXELS

        def picture = new BufferedImage(PIXELS, PIXELS, BufferedImage.TYPE_INT_RGB)
        def graphics = picture.createGraphics()
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON)
        graphics.setRenderingHint(RenderingHints.KEY_INTERPOLATION, RenderingHints.VALUE_INTERPOLATION_BILINEAR)
        graphics.drawImage(server.readRegion(Math.max(downsample, 1d), x, y, side, side), 0, 0, PIXELS, PIXELS, null)
        graphics.scale(1 / downsample, 1 / downsample)
        graphics.translate(-x, -y)
        graphics.color = new Color(*tile.colour*.intValue())
        graphics.stroke = new BasicStroke((3 * downsample) as float)
        graphics.draw(roi.shape)
        graphics.dispose()
        picture
    }

    static int corner(double centre, int side, int limit) { Math.max(0, Math.min(limit - side, (centre - side / 2) as int)) }
}
