// One file as QuPath can show it, with QuPath's own pixels to compare ours with.

import java.awt.geom.AffineTransform
import javax.imageio.ImageIO

def transformed(server = slide('plain.tif')) { new TransformedServerBuilder(server) }
crop = ImageRegion.createInstance(201, 103, 1001, 803, 0, 0)
servers = [
    'plain': slide('plain.tif'),
    'calibrated': calibrated(slide('plain.tif'), 0.55),
    'cropped': transformed().crop(crop).build(),
    'rotated 90': transformed().rotate(Rotation.ROTATE_90).build(),
    'rotated 180': transformed().rotate(Rotation.ROTATE_180).build(),
    'cropped and rotated 270': transformed().crop(crop).rotate(Rotation.ROTATE_270).build(),
    'rotated and cropped': transformed().rotate(Rotation.ROTATE_90).crop(ImageRegion.createInstance(31, 77, 900, 1100, 0, 0)).build(),
    'pyramid': ImageServers.pyramidalize(slide('plain.tif'), 1, 4),
    'bounded': slide('bounded.scn'),
    'unbounded': slide('unbounded.scn', '--no-crop'),
    'affine': transformed().transform(AffineTransform.getTranslateInstance(0, 0)).build(),
]
servers.each { name, server ->
    add(name, server)
    ImageIO.write(server.readRegion(1, 0, 0, server.width, server.height), 'png', new File(home, "${name}.png"))
}
['plain', 'bounded', 'affine'].each { name ->
    open(name)
    run(name, '2_Analyse', 'only=glands')
}
open('cropped')
run('nuclei', '2_Analyse', 'only=til')
run('nuclei report', '4_Report')
setBatchProjectAndImage(null, new qupath.lib.images.ImageData(slide('plain.tif')))
run('no project', '1_Set_up', 'case=X 1', 'name.1=Antrum')
run('no project report', '4_Report', "out=${new File(home, 'project/gastropath')}")
note('areas', PathIO.readObjects(new File(home, 'awkward.geojson')).collect { it.getROI().getArea() })
